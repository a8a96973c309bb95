//go:build system

package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/strata/internal/testkit"
)

const secret = "s3cr3t-pw"

// certificates makes, with the tools that users have, an authority and what it signs.
const certificates = `
openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=authority -days 2
openssl req -x509 -newkey rsa:2048 -nodes -keyout stranger.key -out stranger.pem -subj /CN=stranger -days 2
for name in broker client; do
  openssl req -newkey rsa:2048 -nodes -keyout $name.key -subj /CN=$name |
    openssl x509 -req -CA ca.pem -CAkey ca.key -CAcreateserial -days 2 -extfile <(echo subjectAltName=IP:127.0.0.1) -out $name.pem
  openssl pkcs12 -export -in $name.pem -inkey $name.key -out $name.p12 -passout pass:SECRET
done
openssl pkcs8 -topk8 -in client.key -passout pass:SECRET | cat - client.pem > encrypted.pem
keytool -importkeystore -srckeystore client.p12 -srcstorepass SECRET -destkeystore client.jks -deststoretype JKS -deststorepass SECRET
for type in JKS PKCS12; do keytool -importcert -noprompt -file ca.pem -keystore trust.$type -storetype $type -storepass SECRET; done
mkdir trusted; cp ca.pem stranger.pem ca.key trusted
echo SECRET > password; echo wrong-SECRET > wrong
`

const secureSettings = `
listeners=PLAINTEXT://127.0.0.1:19200,CONTROLLER://127.0.0.1:19201,SSL://127.0.0.1:19202,SASL_SSL://127.0.0.1:19203,SASL_PLAINTEXT://127.0.0.1:19204,OAUTH://127.0.0.1:19205
advertised.listeners=PLAINTEXT://127.0.0.1:19200,SSL://127.0.0.1:19202,SASL_SSL://127.0.0.1:19203,SASL_PLAINTEXT://127.0.0.1:19204,OAUTH://127.0.0.1:19205
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,OAUTH:SASL_PLAINTEXT
ssl.keystore.location=DIR/broker.p12
ssl.keystore.password=SECRET
ssl.truststore.location=DIR/trust.JKS
ssl.truststore.password=SECRET
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_plaintext.sasl.enabled.mechanisms=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="SECRET" user_worker="SECRET";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.oauth.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.oauth.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="unused";
listener.name.oauth.oauthbearer.sasl.server.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler
listener.name.oauth.oauthbearer.connections.max.reauth.ms=3600000
sasl.oauthbearer.jwks.endpoint.url=PROVIDER/keys
sasl.oauthbearer.expected.audience=kafka
sasl.oauthbearer.expected.issuer=mock
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:admin;User:CN=client
`

func TestKafkaSecurity(t *testing.T) {
	dir, provider := t.TempDir(), newIdentityProvider(t)
	fill := strings.NewReplacer("DIR", dir, "SECRET", secret, "PROVIDER", provider.URL).Replace
	shell(t, dir, fill(certificates)).OK(t)
	k := startKafka(t, 19200, 1, func(int) string { return fill(secureSettings) })
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		_, err := k.Admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "admin", Mechanism: mechanism, Iterations: 4096, Password: secret}})
		testkit.Check(t, err)
	}
	job := func(line string) testkit.Result {
		result := run(t, "%s", fill(line))
		if strings.Contains(result.Out+result.Notes, secret) {
			t.Errorf("%s prints the password", line)
		}
		return result
	}
	// A certificate is not filled in, since its base64 may spell DIR.
	config := func(text string, certificate ...string) string {
		return " -config " + testkit.File(t, "client.properties", fill(text)+strings.Join(certificate, ""))
	}
	input := testkit.File(t, "in.csv", "k,v\na,1\nb,2\n")
	const (
		mutual = "bootstrap.servers=127.0.0.1:19202\nsecurity.protocol=SSL\nssl.truststore.password=SECRET\nssl.keystore.password=SECRET\n"
		scram  = " -ip 127.0.0.1:19203 -tls-ca DIR/ca.pem -sasl-username admin -sasl-password-file DIR/password -sasl-mechanism "
		plain  = " -ip 127.0.0.1:19204 -sasl-mechanism PLAIN -sasl-password-file DIR/password -sasl-username "
		oauth  = " -ip 127.0.0.1:19205 -sasl-mechanism OAUTHBEARER -sasl-username admin -sasl-password-file DIR/password -sasl-token-url PROVIDER/token -sasl-scope "
	)
	inline := strings.ReplaceAll(strings.TrimSpace(testkit.Read(t, filepath.Join(dir, "ca.pem"))), "\n", " \\\n  ")

	for i, flags := range []string{
		" -ip 127.0.0.1:19202 -tls-ca DIR/ca.pem -tls-cert DIR/client.pem -tls-key DIR/client.key",
		config(mutual + "ssl.truststore.location=DIR/trust.JKS\nssl.keystore.location=DIR/client.jks"),
		config(mutual + "ssl.truststore.location=DIR/trust.PKCS12\nssl.keystore.location=DIR/client.p12"),
		config(mutual+"ssl.keystore.location=DIR/encrypted.pem\nssl.key.password=SECRET\nssl.truststore.certificates=", inline),
		config(mutual + "ssl.truststore.location=DIR/trust.JKS\nssl.truststore.password=\nssl.keystore.location=DIR/client.jks"),
		plain + "admin", scram + "SCRAM-SHA-256 -tls-ca DIR/trusted", oauth + "kafka",
		config("bootstrap.servers=localhost:19203\nssl.endpoint.identification.algorithm=\nsecurity.protocol=SASL_SSL\nssl.ca.location=DIR/ca.pem\nsasl.mechanism=SCRAM-SHA-512\n" +
			`sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="admin" password="SECRET";`),
	} {
		job(fmt.Sprintf("csvload %s -topic in%d%s", input, i, flags)).OK(t)
		job(fmt.Sprintf("pass1 -keys k -aggr v -input-topic in%d%s", i, flags)).OK(t)
		job("pass2"+flags).OK(t, "Drew 2")
	}
	job("strata cat -all output-topic-job2.strata" + plain + "admin").OK(t)
	t.Run("from the environment", func(t *testing.T) {
		for name, value := range map[string]string{"IP": "127.0.0.1:19204", "SASL_MECHANISM": "PLAIN", "SASL_USERNAME": "admin", "SASL_PASSWORD": secret} {
			t.Setenv("STRATA_"+name, value)
		}
		job("strata cat in0").OK(t)
		job("pass1 -help").OK(t)
	})

	for flags, want := range map[string]string{
		plain + "admin -sasl-password-file DIR/wrong":         "authentication failed",
		scram + "SCRAM-SHA-512 -sasl-password-file DIR/wrong": "authentication failed",
		oauth + "another": "refused the token",
		oauth + "kafka -sasl-password-file DIR/wrong": "invalid_client",
		scram + "PLAIN": "SCRAM-SHA-256",
		scram + "SCRAM-SHA-512 -tls-ca DIR/stranger.pem": "is not trusted",
		scram + "SCRAM-SHA-512 -ip localhost:19203":      "is not trusted",
		" -ip 127.0.0.1:19202 -tls-ca DIR/ca.pem":        "client certificate",
		" -ip 127.0.0.1:19202":                           "-tls",
		" -ip 127.0.0.1:19200 -tls":                      "may not use TLS",
		" -ip 127.0.0.1:19204":                           "need a login",
		plain + "worker":                                 "permission denied",
		config(mutual + "ssl.keystore.location=DIR/client.jks\nssl.keystore.password=wrong"):           "password",
		" -ip 127.0.0.1:19202 -tls-ca DIR/ca.pem -tls-cert DIR/stranger.pem -tls-key DIR/stranger.key": "client certificate",
	} {
		job("strata cat in0"+flags).Refused(t, 1, want)
	}

	provider.outlastTokens(t, "127.0.0.1:19205", "in0")

	// The permissions that the manual lists, granted one by one.
	worker := plain + "worker"
	allow := func(operation kadm.ACLOperation, pattern kadm.ACLPattern, topic string) {
		results, err := k.Admin.CreateACLs(t.Context(), kadm.NewACLs().Allow("User:worker").AllowHosts().Topics(topic).ResourcePatternType(pattern).Operations(operation))
		testkit.Check(t, err)
		testkit.Check(t, results[0].Err)
		time.Sleep(300 * time.Millisecond) // the broker learns of it from the controller
	}
	allow(kadm.OpRead, kadm.ACLPatternPrefixed, "own")
	job("csvload -topic own "+input+worker).Refused(t, 1, "permission denied", "Create")
	allow(kadm.OpCreate, kadm.ACLPatternPrefixed, "own")
	job("csvload -topic own "+input+worker).Refused(t, 1, "permission denied", "Write")
	allow(kadm.OpWrite, kadm.ACLPatternPrefixed, "own")
	job("csvload -topic own " + input + worker).OK(t)

	const first = "pass1 -keys k -aggr v -all-attributes k,v -output-topic own-statistics -input-topic "
	k.Create("theirs", 1)
	k.Produce(k.Client(), "theirs", 0, "a,1")
	allow(kadm.OpDescribe, kadm.ACLPatternLiteral, "theirs")
	job(first+"theirs"+worker).Refused(t, 1, "permission denied", "Read")
	allow(kadm.OpRead, kadm.ACLPatternLiteral, "theirs")
	job(first+"theirs"+worker).OK(t, "Read on the group")
	job("pass2 -aggr-topic own-statistics -output-topic own-sample" + worker).OK(t)
	allow(kadm.OpRead, kadm.ACLPatternLiteral, "in0")
	job(first+"in0"+worker).Refused(t, 1, "permission denied", "in0.strata")
}
