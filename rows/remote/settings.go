package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"gopkg.in/ini.v1"

	"example.com/strata/internal/base/awslogin"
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
	// A public bucket needs no credentials.
	found, err := awslogin.Find(s.profile)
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
