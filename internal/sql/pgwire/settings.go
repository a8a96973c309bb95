//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

// A setting is honoured or refused, and never passed over.
type setting struct {
	initial string
	// accepts matches the values that can be honoured. Without it, none can be given.
	accepts string
	// isFixed says that they all mean the initial one, and isReported that clients are told of it unasked.
	isFixed, isReported bool
}

const (
	anything      = `.*`
	yes           = `on|true|yes|1`
	yesOrNo       = yes + `|off|false|no|0`
	isolations    = `read committed|read uncommitted|repeatable read|serializable`
	timeZone      = "TimeZone"
	intervals     = "strata.intervals"
	isolation     = "transaction_isolation"
	newIsolation  = "default_transaction_isolation"
	statementTime = "statement_timeout"
)

var knownSettings = map[string]setting{
	"server_version":                {initial: "15.0 (Strata)", isReported: true},
	"server_version_num":            {initial: "150000"},
	"server_encoding":               {initial: "UTF8", isReported: true},
	"integer_datetimes":             {initial: "on", isReported: true},
	"max_identifier_length":         {initial: "63"},
	"max_index_keys":                {initial: "32"},
	"default_table_access_method":   {initial: "heap"},
	"lc_collate":                    {initial: "C"},
	"client_encoding":               {"UTF8", `'?(utf-?8|unicode|sql_ascii)'?`, true, true},
	"DateStyle":                     {"ISO, MDY", `iso(, *(mdy|ymd))?`, true, true},
	"IntervalStyle":                 {"postgres", `postgres`, true, true},
	"standard_conforming_strings":   {"on", yes, true, true},
	"bytea_output":                  {"hex", `hex`, true, false},
	"extra_float_digits":            {"1", `[123]`, false, false},
	"default_transaction_read_only": {"on", yesOrNo, true, true},
	"transaction_read_only":         {"on", yesOrNo, true, false},
	"jit":                           {"off", yesOrNo, true, false},
	"application_name":              {"", anything, false, true},
	"search_path":                   {"public", `pg_catalog|((\$user|"\$user"|pg_catalog), *)*"?public"?(, *(pg_catalog|pg_temp))*`, false, false},
	"client_min_messages":           {"notice", `debug[1-5]?|log|notice|warning|error`, false, false},
	timeZone:                        {"UTC", `[a-z_]+(/[\w+-]+)*|(gmt|utc)[+-]\d\d?(:00)?`, false, true},
	statementTime:                   {"0", `\d{1,9} ?(ms|s|min|h)?`, false, false},
	isolation:                       {"read committed", isolations, false, false},
	newIsolation:                    {"read committed", isolations, false, false},
	intervals:                       {"off", yesOrNo, false, false},
}

func matches(pattern, text string) bool {
	return regexp.MustCompile(`(?is)^(?:` + pattern + `)$`).MatchString(text)
}

// settings has the values of one session, by their proper names.
type settings struct {
	current map[string]string
	// initial is what RESET returns to. committed is what holds after the transaction if it is
	// rolled back, and pending if it is not.
	initial, committed, pending map[string]string
	reported                    map[string]string
}

func newSettings(hasIntervals bool) settings {
	values := map[string]string{}
	for name, s := range knownSettings {
		values[name] = s.initial
	}
	if hasIntervals {
		values[intervals] = "on"
	}
	return settings{values, maps.Clone(values), maps.Clone(values), maps.Clone(values), map[string]string{}}
}

func properName(name string) (string, error) {
	for proper := range knownSettings {
		if strings.EqualFold(proper, name) {
			return proper, nil
		}
	}
	return "", &sqlError{"42704", fmt.Errorf("the setting %q is not available on this server", name)}
}

func (s *session) show(name string) (string, error) {
	name, err := properName(name)
	return s.settings.current[name], err
}

// set changes a setting for the session, or only for the transaction.
func (s *session) set(ctx context.Context, name, value string, isLocal bool) error {
	name, err := properName(name)
	if err != nil {
		return err
	}
	known := knownSettings[name]
	switch {
	case value == s.settings.initial[name]:
	case known.accepts == "" || !matches(known.accepts, value):
		return &sqlError{"22023", fmt.Errorf("this server cannot set %s to %q; it is %q", name, value, s.settings.current[name])}
	case known.isFixed:
		value = known.initial
	case known.accepts == yesOrNo && matches(yes, value):
		value = "on"
	case known.accepts == yesOrNo:
		value = "off"
	case name == timeZone:
		result, err := s.Engine.Describe(ctx, "SELECT 1", sqlengine.Mode{TimeZone: duckDBsZone(value)})
		if err != nil {
			return &sqlError{"22023", fmt.Errorf("there is no time zone %q; give a name such as Europe/Berlin", value)}
		}
		result.Close()
	case name != "application_name":
		value = strings.ToLower(value)
	}
	s.settings.current[name] = value
	if !isLocal && name != isolation {
		s.settings.pending[name] = value
	}
	// This gives postgres_fdw away, whatever name it uses.
	s.isFDW = s.isFDW || name == "search_path" && value == "pg_catalog" || name == "application_name" && value == "postgres_fdw"
	return nil
}

var offsetZone = regexp.MustCompile(`(?i)^(?:gmt|utc)([+-])0?(\d+)`)

// duckDBsZone keeps PostgreSQL's reading of GMT+9, which is nine hours behind. It is empty for UTC.
func duckDBsZone(zone string) string {
	if parts := offsetZone.FindStringSubmatch(zone); parts != nil {
		return "Etc/GMT" + parts[1] + parts[2]
	}
	if zone == "UTC" {
		return ""
	}
	return zone
}

// settle ends a transaction's changes.
func (v *settings) settle(isCommitted bool) {
	if !isCommitted {
		v.pending = maps.Clone(v.committed)
	}
	v.pending[isolation] = v.pending[newIsolation]
	v.current, v.committed = maps.Clone(v.pending), maps.Clone(v.pending)
}

func (s *session) reportSettings() {
	for name, value := range s.settings.current {
		if before, isKnown := s.settings.reported[name]; knownSettings[name].isReported && (!isKnown || before != value) {
			s.backend.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
			s.settings.reported[name] = value
		}
	}
}

var startupOption = regexp.MustCompile(`(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)`)

// startWith applies the settings that a client gives as it connects.
func (s *session) startWith(ctx context.Context, given map[string]string) error {
	given = maps.Clone(given)
	for _, option := range startupOption.FindAllStringSubmatch(given["options"], -1) {
		given[strings.ReplaceAll(option[1], "-", "_")] = strings.ReplaceAll(option[2], `\`, "")
	}
	for name, value := range given {
		if slices.Contains([]string{"user", "database", "options"}, name) || strings.HasPrefix(name, "_pq_.") {
			continue
		}
		if err := s.set(ctx, name, value, false); err != nil {
			return err
		}
	}
	s.settings.settle(true)
	s.settings.initial = maps.Clone(s.settings.current)
	return nil
}

// timeLimit returns the shorter of the server's and the session's, and its name.
func (s *session) timeLimit() (time.Duration, string) {
	text := strings.NewReplacer(" ", "", "min", "m").Replace(s.settings.current[statementTime])
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	if own, _ := time.ParseDuration(text); own > 0 && own < s.Timeout {
		return own, "the " + statementTime
	}
	return s.Timeout, "the server's -timeout"
}

var (
	setCommand      = regexp.MustCompile(`(?is)^SET\s+(?:(SESSION|LOCAL)\s+)?(?:(TIME\s+ZONE|NAMES|SCHEMA)\s+|([\w."]+)(?:\s*=\s*|\s+TO\s+))(.+)$`)
	setTransaction  = regexp.MustCompile(`(?is)^SET\s+(SESSION\s+CHARACTERISTICS\s+AS\s+)?TRANSACTION\s+(?:ISOLATION|READ|NOT|DEFERRABLE)\b`)
	isolationClause = regexp.MustCompile(`(?i)ISOLATION LEVEL (` + isolations + `)`)
	spelledSettings = map[string]string{
		"time zone": timeZone, "names": "client_encoding", "schema": "search_path", "transaction isolation level": isolation,
	}
)

func settingName(written string) string {
	name := strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(written, `"`, "")), " "))
	return cmp.Or(spelledSettings[name], name)
}

func (s *session) runSet(ctx context.Context, text string) error {
	if parts := setTransaction.FindStringSubmatch(text); parts != nil && parts[1] != "" {
		return s.setIsolation(ctx, newIsolation, text)
	} else if parts != nil {
		return s.setIsolation(ctx, isolation, text)
	}
	parts := setCommand.FindStringSubmatch(text)
	if parts == nil {
		return &sqlError{"0A000", errors.New("this server takes only SET name = value, SET TIME ZONE and SET TRANSACTION")}
	}
	name, isLocal := settingName(parts[2]+parts[3]), strings.EqualFold(parts[1], "LOCAL")
	if strings.EqualFold(parts[4], "DEFAULT") || strings.EqualFold(parts[4], "LOCAL") {
		return s.reset(ctx, name, isLocal)
	}
	var value strings.Builder
	for _, token := range sqltext.Tokens(parts[4]) {
		value.WriteString(unquoted(token))
	}
	return s.set(ctx, name, value.String(), isLocal)
}

func (s *session) setIsolation(ctx context.Context, name, statement string) error {
	if parts := isolationClause.FindStringSubmatch(strings.Join(strings.Fields(statement), " ")); parts != nil {
		return s.set(ctx, name, parts[1], false)
	}
	return nil
}

func (s *session) reset(ctx context.Context, name string, isLocal bool) error {
	if name == "all" {
		s.settings.current, s.settings.pending = maps.Clone(s.settings.initial), maps.Clone(s.settings.initial)
		return nil
	}
	name, err := properName(name)
	if err != nil {
		return err
	}
	return s.set(ctx, name, s.settings.initial[name], isLocal)
}
