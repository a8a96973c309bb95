package topics

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"example.com/strata/internal/base/awslogin"
)

// mskIAM is what Amazon's Java library calls a login to MSK by IAM. MSK takes the same
// signature as a token of OAUTHBEARER.
const mskIAM = "AWS_MSK_IAM"

const mskTokenLife = 15 * time.Minute

var mskRegion = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com`)

// mskTokens makes tokens that are signed requests to connect. None is ever sent as a request.
type mskTokens struct {
	region      string
	credentials *credentials.Credentials
}

func (p Properties) mskTokens(jaas Properties) (*mskTokens, error) {
	if jaas["awsRoleArn"] != "" {
		return nil, errors.New("awsRoleArn is not supported; assume the role in a profile's credential_process, and name that with awsProfileName or AWS_PROFILE")
	}
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if match := mskRegion.FindStringSubmatch(p.get("bootstrap.servers", "metadata.broker.list")); match != nil {
		region = match[1]
	}
	if region == "" {
		return nil, errors.New("the brokers' names do not tell their AWS region; set AWS_REGION")
	}
	found, err := awslogin.Find(cmp.Or(jaas["awsProfileName"], os.Getenv("AWS_PROFILE")))
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, errors.New("SASL AWS_MSK_IAM needs AWS credentials: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a profile, or a role")
	}
	return &mskTokens{region, found}, nil
}

// Token implements [TokenSource].
func (m *mskTokens) Token(ctx context.Context) (Token, error) { return m.tokenAt(ctx, time.Now()) }

func (m *mskTokens) tokenAt(ctx context.Context, now time.Time) (Token, error) {
	keys, err := m.credentials.GetWithContext(nil)
	if err != nil {
		return Token{}, marked(ErrUnreachable, "renewing the AWS credentials: %w", err)
	}
	address := fmt.Sprintf("https://kafka.%s.amazonaws.com/?Action=kafka-cluster%%3AConnect&X-Amz-Expires=%.0f", m.region, mskTokenLife.Seconds())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Token{}, err
	}
	identity := aws.Credentials{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}
	signed, _, err := sigv4.NewSigner().PresignHTTP(ctx, identity, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "kafka-cluster", m.region, now.UTC())
	if err != nil {
		return Token{}, err
	}
	token := Token{Value: base64.RawURLEncoding.EncodeToString([]byte(signed + "&User-Agent=" + clientID)), Expiry: now.Add(mskTokenLife)}
	if !keys.Expiration.IsZero() && keys.Expiration.Before(token.Expiry) {
		token.Expiry = keys.Expiration
	}
	return token, nil
}
