package topics

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
)

// Properties are the settings of a Kafka client, by the names that Kafka's Java client or
// librdkafka use. Those that have nothing to do with connecting are ignored.
type Properties map[string]string

// ReadProperties reads a client.properties file.
func ReadProperties(path string) (Properties, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadFile(path)
	if err != nil {
		return nil, err
	}
	return loaded.Map(), nil
}

// get returns the first of the named settings that is given.
func (p Properties) get(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(p[name]); value != "" {
			return value
		}
	}
	return ""
}

// Config returns the brokers, TLS and SASL that the properties describe.
func (p Properties) Config() (config Config, err error) {
	for address := range strings.SplitSeq(p.get("bootstrap.servers", "metadata.broker.list"), ",") {
		if _, bare, hasScheme := strings.Cut(address, "://"); hasScheme {
			address = bare
		}
		if address = strings.TrimSpace(address); address != "" {
			config.Brokers = append(config.Brokers, address)
		}
	}
	config.Registry = p.lazyRegistry()
	protocol := strings.ToUpper(cmp.Or(p.get("security.protocol"), "PLAINTEXT"))
	switch protocol {
	case "PLAINTEXT", "SASL_PLAINTEXT":
	case "SSL", "SASL_SSL":
		if config.TLS, err = p.tlsConfig(); err != nil {
			return config, err
		}
	default:
		return config, fmt.Errorf("unknown security.protocol %q", protocol)
	}
	if strings.HasPrefix(protocol, "SASL") {
		config.SASL, err = p.login()
	}
	return config, err
}

var jaasOption = regexp.MustCompile(`([\w.]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
var jaasEscape = regexp.MustCompile(`\\(.)`)

func (p Properties) login() (*SASL, error) {
	jaas := Properties{}
	for _, option := range jaasOption.FindAllStringSubmatch(p["sasl.jaas.config"], -1) {
		jaas[option[1]] = jaasEscape.ReplaceAllString(option[2]+option[3], "$1") + option[4]
	}
	login := &SASL{
		Mechanism: p.get("sasl.mechanism", "sasl.mechanisms"),
		Username:  cmp.Or(p.get("sasl.username"), jaas["username"]),
		Password:  cmp.Or(p["sasl.password"], jaas["password"]),
	}
	if login.Mechanism == "" {
		return nil, errors.New("name the SASL mechanism with -sasl-mechanism: " + mechanismNames)
	}
	if strings.EqualFold(login.Mechanism, mskIAM) || strings.Contains(p.get("sasl.login.callback.handler.class"), ".msk.auth.iam.") {
		tokens, err := p.mskTokens(jaas)
		if err != nil {
			return nil, err
		}
		return &SASL{Mechanism: oauthBearer, Username: "an AWS identity", Tokens: tokens}, nil
	}
	if strings.EqualFold(login.Mechanism, oauthBearer) {
		tokens, err := p.clientCredentials(jaas)
		if err != nil {
			return nil, err
		}
		return &SASL{Mechanism: oauthBearer, Username: tokens.config.ClientID, Tokens: tokens}, nil
	}
	if _, err := login.passwordMechanism(); err != nil {
		return nil, err
	}
	if login.Username == "" || login.Password == "" {
		return nil, errors.New("SASL needs a user name and a password: -sasl-username and STRATA_SASL_PASSWORD, or sasl.jaas.config in -config")
	}
	return login, nil
}
