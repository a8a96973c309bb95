// Package awslogin finds a user's AWS credentials, for S3 and for Amazon MSK.
package awslogin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Find looks in the variables, then in a profile, and then for the role of the container or the
// machine. It returns nil if there are none. An empty profile means the default one.
func Find(profile string) (*credentials.Credentials, error) {
	if found, err := try(&credentials.EnvAWS{}); err == nil {
		return found, nil
	}
	found, err := try(&credentials.FileAWSCredentials{Profile: profile})
	if err == nil {
		return found, nil
	}
	// The machine's role would be another identity than the one that was asked for.
	if profile != "" {
		return nil, fmt.Errorf("the AWS profile %q: %w; `aws configure export-credentials --format env` gives variables for any profile", profile, err)
	}
	hasRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
	if hasRole {
		if found, err = try(&credentials.IAM{Client: &http.Client{Timeout: 10 * time.Second}}); err != nil {
			// The address may hold a token.
			if failure, ok := errors.AsType[*url.Error](err); ok {
				err = failure.Err
			}
			return nil, fmt.Errorf("the container's AWS role: %w", err)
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
