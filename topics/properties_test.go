package topics

import (
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func configOf(t *testing.T, text string) (Config, error) {
	properties, err := ReadProperties(testkit.File(t, "client.properties", text))
	testkit.Check(t, err)
	return properties.Config()
}

func TestPropertiesOfBothClients(t *testing.T) {
	for _, text := range []string{
		"bootstrap.servers=a:1, SASL_SSL://b:2\nsecurity.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n" +
			"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\\n  username='me' \\\n  password=\"se\\\\\"c; ${ret}\";\n",
		"# librdkafka\r\nbootstrap.servers=a:1,b:2\r\nsecurity.protocol=sasl_ssl\r\nsasl.mechanisms=PLAIN\r\nsasl.username=me\r\nsasl.password=se\"c; ${ret}\r\n",
	} {
		config, err := configOf(t, text)
		if testkit.Check(t, err); fmt.Sprint(config.Brokers) != "[a:1 b:2]" || config.TLS == nil || *config.SASL != (SASL{Mechanism: "PLAIN", Username: "me", Password: `se"c; ${ret}`}) {
			t.Errorf("%+v, %q", config, config.SASL.Password)
		}
		if printed := fmt.Sprintf("%v %+v", config, *config.SASL); strings.Contains(printed, "ret}") {
			t.Errorf("the password shows in %s", printed)
		}
	}
}

func TestPropertiesThatCannotWork(t *testing.T) {
	for text, want := range map[string]string{
		"security.protocol=TLS":                                                                                   "unknown security.protocol",
		"security.protocol=SASL_SSL\nsasl.mechanism=GSSAPI":                                                       "not supported",
		"security.protocol=SASL_SSL\nsasl.mechanism=PLAIN":                                                        "user name and a password",
		"security.protocol=SSL\nssl.truststore.location=/no/where":                                                "/no/where",
		"security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-256\nsasl.username=me\nsasl.password=secret\\u0007": "SCRAM does not allow",
	} {
		_, err := configOf(t, text)
		if testkit.Fails(t, err, want); strings.Contains(err.Error(), "secret") {
			t.Errorf("the password shows in %q", err)
		}
	}
}
