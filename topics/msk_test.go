package topics

import (
	"encoding/base64"
	"net/url"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
)

func TestAnMSKTokenHasTheSignatureOfAmazonsSigner(t *testing.T) {
	testkit.WithoutAWS(t)
	const cluster = "bootstrap.servers=b-1.c.x1.c2.kafka.eu-west-1.amazonaws.com:9098\nsecurity.protocol=SASL_SSL\n"
	_, err := configOf(t, cluster+"sasl.mechanism=AWS_MSK_IAM")
	testkit.Fails(t, err, "AWS credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "not-a-real-secret")
	t.Setenv("AWS_SESSION_TOKEN", "a/b+c=")
	for _, login := range []string{
		"sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;",
		"sasl.mechanism=OAUTHBEARER\nsasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler",
	} {
		config, err := configOf(t, cluster+login)
		testkit.Check(t, err)
		now := time.Date(2027, 1, 4, 14, 26, 18, 0, time.UTC)
		token, err := config.SASL.Tokens.(*mskTokens).tokenAt(t.Context(), now)
		testkit.Check(t, err)
		text, err := base64.RawURLEncoding.DecodeString(token.Value)
		testkit.Check(t, err)
		signed, err := url.Parse(string(text))
		testkit.Check(t, err)
		// aws-msk-iam-sasl-signer-python 1.0.2 gives this for the same keys, region and time.
		const want = "af9b6cf09167a2d5109f7f05c805ed01090e681cd2048296e6e63732f37f3bac"
		if signed.Query().Get("X-Amz-Signature") != want || config.SASL.Mechanism != oauthBearer || token.Expiry.Sub(now) != mskTokenLife {
			t.Errorf("%s, until %v", text, token.Expiry)
		}
	}
	_, err = configOf(t, cluster+`sasl.mechanism=AWS_MSK_IAM`+"\n"+`sasl.jaas.config=IAMLoginModule required awsRoleArn="arn:aws:iam::1:role/r";`)
	testkit.Fails(t, err, "awsRoleArn")
	_, err = configOf(t, "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM")
	testkit.Fails(t, err, "AWS_REGION")
}
