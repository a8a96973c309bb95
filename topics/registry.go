package topics

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"example.com/strata/topics/internal/registry"
)

// A Registry says how to reach a schema registry: its URLs, a Username and Password or a Token, and TLS.
type Registry = registry.Config

// registryPrefix starts the settings that are the registry's alone.
const registryPrefix = "schema.registry."

// lazyRegistry returns nil unless the properties name a registry.
func (p Properties) lazyRegistry() func() (Registry, error) {
	if p.get(registryPrefix+"url") == "" {
		return nil
	}
	return p.registry
}

func (p Properties) registry() (config Registry, err error) {
	own, hasTLS := Properties{}, false
	for name, value := range p {
		if name, isOwn := strings.CutPrefix(name, registryPrefix); isOwn {
			own[name], hasTLS = value, hasTLS || strings.HasPrefix(name, "ssl.")
		}
	}
	setting := func(name string) string { return cmp.Or(own.get(name), p.get(name)) }
	if config, err = parseRegistryURLs(own.get("url")); err != nil {
		return config, err
	}
	if info := setting("basic.auth.user.info"); info != "" {
		config.Username, config.Password, _ = strings.Cut(info, ":")
	}
	if strings.EqualFold(setting("basic.auth.credentials.source"), "SASL_INHERIT") {
		login, err := p.login()
		if err != nil {
			return config, fmt.Errorf("the schema registry's login is that of SASL: %w", err)
		}
		config.Username, config.Password = login.Username, login.Password
	}
	config.Username, config.Password = cmp.Or(own["username"], config.Username), cmp.Or(own["password"], config.Password)
	config.Token = setting("bearer.auth.token")
	if hasTLS {
		if config.TLS, err = own.tlsConfig(); err != nil {
			return config, fmt.Errorf("the schema registry's TLS: %w", err)
		}
	}
	return config, nil
}

// A login is all before the last @ of a URL, since people leave a slash or a comma in a password unescaped.
var (
	nextURL     = regexp.MustCompile(`,\s*(https?://)`)
	registryURL = regexp.MustCompile(`^(?s)(https?://)?(?:(.*)@)?(.*)$`)
)

// parseRegistryURLs takes the login out of the URLs, so that no message can quote it.
func parseRegistryURLs(text string) (config Registry, err error) {
	for item := range strings.SplitSeq(nextURL.ReplaceAllString(text, "\x00$1"), "\x00") {
		parts := registryURL.FindStringSubmatch(item)
		scheme, login, places := cmp.Or(parts[1], "http://"), parts[2], parts[3]
		if login != "" {
			name, password, _ := strings.Cut(login, ":")
			config.Username, config.Password = unescaped(name), unescaped(password)
		}
		for place := range strings.SplitSeq(places, ",") {
			address := scheme + strings.TrimSpace(place)
			if parsed, err := url.Parse(address); err != nil || parsed.Hostname() == "" || strings.Contains(place, "://") {
				return config, errors.New("the schema registry's address is not a URL such as https://registry.example.com:8081")
			}
			config.URLs = append(config.URLs, address)
		}
	}
	return config, nil
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
