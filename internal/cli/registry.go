package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/strata/topics"
)

const (
	registryFlag = "schema-registry"
	// registryPasswordVariable has no flag, as [passwordVariable] has none.
	registryPasswordVariable = "STRATA_SCHEMA_REGISTRY_PASSWORD"
)

// registrySettings has each flag's usage, and the property that it overrides.
var registrySettings = []struct{ flag, property, usage string }{
	{registryFlag, "schema.registry.url", "read Avro, Protobuf and JSON with the schemas of the registry at this `URL`"},
	{registryFlag + "-username", "schema.registry.username", "the `NAME` to log in to the registry with; the password comes from $" + registryPasswordVariable},
	{registryFlag + "-ca", "schema.registry.ssl.ca.location", "trust the registry by the certificates in this PEM `FILE`"},
}

func registryFlags() (flags []cli.Flag) {
	for _, s := range registrySettings {
		flags = append(flags, &cli.StringFlag{Name: s.flag, Category: KafkaCategory, Usage: s.usage, EnvVars: []string{Variable(s.flag)}})
	}
	return flags
}

// BrokerFlags are [KafkaFlags] for a command that reads no one else's messages.
func BrokerFlags() []cli.Flag {
	return slices.DeleteFunc(KafkaFlags(), func(flag cli.Flag) bool { return strings.HasPrefix(flag.Names()[0], registryFlag) })
}

func overrideRegistry(properties topics.Properties, setting func(flag string) string) {
	for _, s := range registrySettings {
		if value := setting(s.flag); value != "" {
			properties[s.property] = value
		}
	}
	if password := os.Getenv(registryPasswordVariable); password != "" {
		properties["schema.registry.password"] = password
	}
}
