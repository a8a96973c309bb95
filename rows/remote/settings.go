package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"example.com/strata/internal/base/store"
)

// settings are the variables that choose a client.
type settings struct{ endpoint, region, profile, configFile, accessKey string }

// clients has, for each of the settings, what makes its client once.
var clients sync.Map

func connectS3() (store.Store, error) {
	s := settings{
		endpoint:   cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
		region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		profile:    os.Getenv("AWS_PROFILE"),
		configFile: os.Getenv("AWS_CONFIG_FILE"),
		accessKey:  os.Getenv("AWS_ACCESS_KEY_ID"),
	}
	connect, _ := clients.LoadOrStore(s, sync.OnceValues(s.connect))
	return connect.(func() (store.Store, error))()
}

// withProfile fills in what the variables leave open.
func (s settings) withProfile() settings {
	home, _ := os.UserHomeDir()
	config, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, cmp.Or(s.configFile, filepath.Join(home, ".aws", "config")))
	if err != nil {
		return s
	}
	section := config.Section("default")
	if s.profile != "" && s.profile != "default" {
		section = config.Section("profile " + s.profile)
	}
	s.endpoint = cmp.Or(s.endpoint, section.Key("endpoint_url").String())
	s.region = cmp.Or(s.region, section.Key("region").String())
	return s
}

func (s settings) connect() (store.Store, error) {
	s = s.withProfile()
	if s.endpoint == "" {
		// Amazon is asked for each bucket's region, which need not be the user's.
		s.endpoint, s.region = "https://s3.amazonaws.com", ""
	}
	endpoint, err := url.Parse(s.endpoint)
	if err != nil || !store.IsWeb(s.endpoint) || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must be a scheme and a host, such as https://s3.example.com:9000")
	}
	found, err := s.findCredentials()
	if err != nil {
		return nil, err
	}
	// Package store retries. The second attempt here is for a bucket in another region.
	options := &minio.Options{Creds: found, Secure: endpoint.Scheme == "https", Region: s.region, Transport: transport, MaxRetries: 2}
	core, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("AWS_ENDPOINT_URL: %w", err)
	}
	return &s3{core: *core, isAnonymous: found == nil}, nil
}

// findCredentials returns nil if there are none, which is enough for a public bucket.
func (s settings) findCredentials() (*credentials.Credentials, error) {
	if found, err := try(&credentials.EnvAWS{}); err == nil {
		return found, nil
	}
	found, err := try(&credentials.FileAWSCredentials{})
	if err == nil {
		return found, nil
	}
	// The machine's role would be another identity than the one that was asked for.
	if s.profile != "" {
		return nil, fmt.Errorf("the AWS profile %q: %w; `aws configure export-credentials --format env` gives variables for any profile", s.profile, err)
	}
	hasRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
	if hasRole {
		if found, err = try(&credentials.IAM{Client: &http.Client{Timeout: connectTime}}); err != nil {
			return nil, fmt.Errorf("the container's AWS role: %w", withoutURL(err))
		}
		return found, nil
	}
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		return nil, nil
	}
	// Outside EC2 nothing answers, so the wait is short. No proxy may see the request.
	found, _ = try(&credentials.IAM{Client: &http.Client{Timeout: time.Second, Transport: &http.Transport{}}})
	return found, nil
}

func try(provider credentials.Provider) (*credentials.Credentials, error) {
	found := credentials.New(provider)
	value, err := found.GetWithContext(nil)
	if err != nil {
		return nil, err
	}
	if value.AccessKeyID == "" || value.SecretAccessKey == "" {
		return nil, errors.New("it has no keys, single sign-on or credential process")
	}
	return found, nil
}
