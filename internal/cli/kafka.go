package cli

import (
	"os"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"example.com/strata/rows"
	"example.com/strata/topics"
)

// DefaultBroker is where commands look for Kafka, and where the embedded broker listens.
const DefaultBroker = "localhost:9092"

// passwordVariable holds the SASL password. There is no flag for it, since other users of a
// machine can read a process's arguments.
const passwordVariable = "STRATA_SASL_PASSWORD"

// KafkaFlags say how to reach a cluster.
func KafkaFlags() []cli.Flag {
	text := func(name, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Category: KafkaCategory, Usage: usage, EnvVars: []string{Variable(name)}}
	}
	flags := []cli.Flag{
		&cli.StringFlag{Name: "ip", Category: KafkaCategory, Usage: "the brokers' `ADDRESSES`, comma-separated", Value: DefaultBroker, EnvVars: []string{Variable("ip")}},
		&cli.IntFlag{Name: "windows-time", Category: KafkaCategory, Usage: "fail after so many `SECONDS` without progress from the brokers", Value: int(topics.DefaultPatience.Seconds())},
		text("config", "read brokers, TLS and SASL from a client.properties `FILE`"),
		&cli.BoolFlag{Name: "tls", Category: KafkaCategory, Usage: "connect with TLS", EnvVars: []string{Variable("tls")}, DisableDefaultText: true},
		text("tls-ca", "trust the certificates in this PEM `FILE` or folder; implies -tls"),
		text("tls-cert", "the client's certificate, a PEM `FILE`; implies -tls"),
		text("tls-key", "the client's private key, a PEM `FILE`"),
		text("sasl-mechanism", "`PLAIN`, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM"),
		text("sasl-username", "the `NAME` or client id to log in with; the password or secret comes from $"+passwordVariable),
		text("sasl-password-file", "read the password from `FILE` instead"),
		text("sasl-token-url", "get OAUTHBEARER's tokens from this `URL`"),
		text("sasl-scope", "ask for tokens with this `SCOPE`"),
	}
	return append(flags, registryFlags()...)
}

// Variable returns the environment variable that stands in for a Kafka flag.
func Variable(flag string) string {
	return "STRATA_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// KafkaConfig makes a configuration of settings by flag name, which are empty unless given.
// They override those of the config file.
func KafkaConfig(setting func(flag string) string) (topics.Config, error) {
	properties := topics.Properties{}
	if path := setting("config"); path != "" {
		var err error
		if properties, err = topics.ReadProperties(path); err != nil {
			return topics.Config{}, err
		}
	}
	password := os.Getenv(passwordVariable)
	if path := setting("sasl-password-file"); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return topics.Config{}, err
		}
		password = strings.TrimRight(string(text), "\r\n")
	}
	for name, value := range map[string]string{
		"bootstrap.servers": setting("ip"), "sasl.password": password,
		"ssl.ca.location": setting("tls-ca"), "ssl.certificate.location": setting("tls-cert"), "ssl.key.location": setting("tls-key"),
		"sasl.mechanism": setting("sasl-mechanism"), "sasl.username": setting("sasl-username"),
		"sasl.oauthbearer.token.endpoint.url": setting("sasl-token-url"), "sasl.oauthbearer.scope": setting("sasl-scope"),
	} {
		if value != "" {
			properties[name] = value
		}
	}
	overrideRegistry(properties, setting)
	protocol := strings.ToUpper(strings.TrimSpace(properties["security.protocol"]))
	if tls := setting("tls"); tls != "" && tls != "false" && tls != "0" || setting("tls-ca")+setting("tls-cert")+setting("tls-key") != "" {
		protocol = strings.TrimSuffix(strings.TrimSuffix(protocol, "PLAINTEXT"), "SSL") + "SSL"
	}
	if setting("sasl-mechanism")+setting("sasl-username")+setting("sasl-token-url") != "" && !strings.HasPrefix(protocol, "SASL_") {
		if protocol == "" {
			protocol = "PLAINTEXT"
		}
		protocol = "SASL_" + protocol
	}
	properties["security.protocol"] = protocol
	config, err := properties.Config()
	if len(config.Brokers) == 0 {
		config.Brokers = []string{DefaultBroker}
	}
	return config, err
}

// Connect connects to the cluster for the length of the job.
func (j *Job) Connect() (*topics.Client, error) {
	patience := time.Duration(j.Positive("windows-time")) * time.Second
	if err := j.Err(); err != nil {
		return nil, err
	}
	config, err := KafkaConfig(func(flag string) string {
		if !j.IsSet(flag) {
			return ""
		}
		return j.String(flag)
	})
	if err != nil {
		return nil, err
	}
	config.Patience, j.Brokers = patience, config.Brokers
	config.Throttled = j.throttleNote()
	client, err := topics.Connect(j.Ctx(), config)
	if err == nil {
		j.Defer(client.Close)
	}
	return client, err
}

// throttleNote returns what says, at most once a minute, that a quota slows the job down.
func (j *Job) throttleNote() func(time.Duration) {
	var mutex sync.Mutex
	var last time.Time
	return func(delay time.Duration) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Since(last) >= time.Minute {
			last = time.Now()
			j.Notes.Printf("The brokers' quota is throttling this job, now for %v.", delay)
		}
	}
}

// WindowFlags are -from and -to.
func WindowFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "from", Category: KafkaCategory, Usage: "read messages from this `TIME` on: 2026-05-01, 2026-05-01T12:00:00Z, or 24h for that long ago"},
		&cli.StringFlag{Name: "to", Category: KafkaCategory, Usage: "read messages before this `TIME`"},
	}
}

// Window reads [WindowFlags]. A time without a zone is UTC, as Kafka's timestamps are.
func (j *Job) Window() topics.Window {
	now := time.Now()
	parse := func(name string) time.Time {
		text := strings.Replace(j.String(name), " ", "T", 1)
		if ago, err := ParseSpan(text); err == nil {
			return now.Add(-ago.Abs())
		}
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			if moment, err := time.Parse(layout, text); err == nil {
				return moment
			}
		}
		if text != "" {
			j.Refuse("-%s takes a time such as 2026-05-01 or 2026-05-01T12:00:00+02:00, or a span such as 24h, not %q", name, j.String(name))
		}
		return time.Time{}
	}
	window := topics.Window{From: parse("from"), To: parse("to")}
	if !window.To.IsZero() && !window.From.Before(window.To) {
		j.Refuse("-from must be before -to")
	}
	return window
}

// OpenSource opens the topic that -topic names, or else the files, and describes the input.
func (j *Job) OpenSource() (source rows.Source, description string, err error) {
	options, window, topic := j.RowOptions(), j.Window(), j.String("topic")
	if topic == "" {
		if window != (topics.Window{}) {
			j.Refuse("-from and -to go with -topic")
		}
		files, err := j.OpenFiles(j.RequiredPaths(), options)
		if err != nil {
			return nil, "", err
		}
		return files, DescribeFiles(files), nil
	}
	if len(j.Paths()) > 0 {
		j.Refuse("give files or -topic, not both")
	}
	client, err := j.Connect()
	if err != nil {
		return nil, "", err
	}
	source, err = client.Open(j.Ctx(), topic, window, options)
	return source, "the topic " + topic, err
}
