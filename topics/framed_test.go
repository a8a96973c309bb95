package topics

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
	"example.com/strata/rows"
)

// A framedFixture has a topic of one partition, and a registry with these schemas.
type framedFixture struct {
	*fixture
	registry *srfake.Registry
	producer *kgo.Client
}

const (
	firstSale = 1 + iota
	secondSale
	finerSale
	protobufSale
	jsonSale
)

func price(scale int) string {
	return fmt.Sprintf("price {'type':'bytes','logicalType':'decimal','precision':9,'scale':%d}", scale)
}

func newFramedFixture(t *testing.T) *framedFixture {
	f := &framedFixture{fixture: newFixture(t), registry: srfake.New()}
	t.Cleanup(f.registry.Close)
	for i, schema := range []sr.Schema{
		{Schema: wiretest.Record("Sale", "shop 'string'", price(1))},
		{Schema: wiretest.Record("Sale", "unit 'string','default':'EUR'", "store 'string','aliases':['shop']", price(1))},
		{Schema: wiretest.Record("Sale", "shop 'string'", price(2))},
		{Schema: `syntax = "proto3"; message Sale { string shop = 1; }`, Type: sr.TypeProtobuf},
		{Schema: `{"type":"object"}`, Type: sr.TypeJSON},
	} {
		f.registry.SeedSchema("sales", i+1, i+1, schema)
	}
	f.client.config.Registry = func() (Registry, error) { return Registry{URLs: []string{f.registry.URL()}}, nil }
	f.Create(f.topic, 1)
	f.producer = f.Client()
	return f
}

func (f *framedFixture) send(messages ...string) { f.Produce(f.producer, f.topic, 0, messages...) }

// open names no columns.
func (f *framedFixture) open() (*Source, error) {
	return f.client.Open(f.t.Context(), f.topic, Window{}, rows.Options{})
}

func (f *framedFixture) refuses(phrases ...string) {
	f.t.Helper()
	_, _, err := f.list(f.open())
	testkit.Fails(f.t, err, phrases...)
}

func sale(id int, values ...any) string { return wiretest.Framed(id, wiretest.Avro(values...)) }

func (f *framedFixture) table(source *Source, err error) string {
	f.t.Helper()
	lines, _, err := f.list(source, err)
	testkit.Check(f.t, err)
	return fmt.Sprint(source.Schema().Columns, lines)
}

func TestASecondReadingNeedsNoRegistryAndSeesNoNewerSchema(t *testing.T) {
	f := newFramedFixture(t)
	f.send(sale(firstSale, "a", "\x0f"), "", sale(finerSale, "b", "\x0f"), wiretest.Framed(protobufSale, []byte("\x00\x0a\x01c")))
	source, err := f.open()
	const want = "[shop price] [a,1.50 b,0.15 c,]"
	wiretest.Equal(t, f.table(source, err), want)
	_, report, err := f.list(source, nil)
	testkit.Check(t, err)

	stored, err := json.Marshal(source.Schema())
	testkit.Check(t, err)
	var schema rows.Schema
	testkit.Check(t, json.Unmarshal(stored, &schema))
	f.send(sale(secondSale, "USD", "d", "\x01"))
	f.client.config.Registry = nil
	wiretest.Equal(t, f.table(f.client.Reopen(t.Context(), source.Bounds(), &schema, report)), want)
}

func TestReadStartsAgainOnlyForASchemaThatItMissed(t *testing.T) {
	f := newFramedFixture(t)
	many := slices.Repeat([]string{sale(firstSale, "a", "\x01")}, 2*glanceOffsets)
	read := func() (calls int, table string) {
		testkit.Check(t, f.client.Read(t.Context(), f.topic, Window{}, rows.Options{}, func(source *Source) error {
			lines, _, err := f.list(source, nil)
			calls, table = calls+1, fmt.Sprint(source.Schema().Columns, len(lines), slices.Compact(lines))
			return err
		}))
		return calls, table
	}
	f.send(slices.Concat(many, many)...)
	wiretest.Equal(t, fmt.Sprint(read()), "1[shop price] 800 [a,0.1]")
	f.send(slices.Concat([]string{sale(secondSale, "USD", "b", "\x02")}, many)...)
	wiretest.Equal(t, fmt.Sprint(read()), "2[store price unit] 1201 [a,0.1,EUR b,0.2,USD a,0.1,EUR]")
}

func TestATailTakesNewSchemas(t *testing.T) {
	f := newFramedFixture(t)
	position := Position{Topic: f.topic}
	next := func(messages ...string) (*Source, error) {
		f.send(messages...)
		step, err := f.client.Tail(t.Context(), position, rows.Options{})
		if err != nil {
			return nil, err
		}
		checkpoint, err := json.Marshal(step.Next)
		testkit.Check(t, err)
		position = Position{}
		return step.Source, json.Unmarshal(checkpoint, &position)
	}
	wiretest.Equal(t, f.table(next(sale(firstSale, "a", "\x01"))), "[shop price] [a,0.1]")

	var isDown atomic.Bool
	isDown.Store(true)
	f.registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if isDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return isDown.Load()
	})
	wiretest.Equal(t, f.table(next(sale(firstSale, "b", "\x01"))), "[shop price] [b,0.1]")
	if _, err := next(sale(secondSale, "USD", "c", "\x02"), sale(firstSale, "d", "\x03")); !errors.Is(err, ErrUnreachable) {
		t.Errorf("without its registry, a tail gives %v", err)
	}
	isDown.Store(false)
	wiretest.Equal(t, f.table(next()), "[shop price unit] [c,0.2,USD d,0.3,EUR]")

	// 0.10 would be another key than the 0.1 before.
	source, err := next(sale(finerSale, "e", "\x0a"))
	testkit.Check(t, err)
	_, err = rows.Scan(t.Context(), source, rows.Query{Key: []int{0}, Numbers: []int{1}})
	testkit.Check(t, err)
	_, err = rows.Scan(t.Context(), source, rows.Query{Key: []int{1}})
	testkit.Fails(t, err, `made the column "price" a decimal(10,2)`)

	_, err = next(wiretest.Framed(jsonSale, []byte("{}")))
	testkit.Fails(t, err, "messages of Avro, and others of JSON with schema 5")
}

func TestBadMessagesAmongFramedOnes(t *testing.T) {
	f := newFramedFixture(t)
	good := sale(firstSale, "a", "\x01")
	bad := map[string]string{
		"a,1": "does not start with a schema's id", sale(99): "the schema registry has no schema 99", good + "x": "goes on after its last field",
		good[:7]: "not Avro of schema 1: it ends within a value", sale(protobufSale): "which of its schema's types", sale(protobufSale, 1, 5): "no message at the indexes [5]",
	}
	var reasons []string
	for message, reason := range bad {
		f.send(good, good, message)
		reasons = append(reasons, reason)
	}
	f.refuses("offset 2", reasons[0])
	source, err := f.client.Open(t.Context(), f.topic, Window{}, rows.Options{Rules: rows.Rules{SkipBad: true}})
	testkit.Check(t, err)
	report, err := rows.Scan(t.Context(), source, rows.Query{Reject: func(bad *rows.RowError) error {
		testkit.Contains(t, bad.Reason, reasons[0])
		reasons = reasons[1:]
		return nil
	}})
	testkit.Check(t, err)
	wiretest.Equal(t, fmt.Sprint(report.Rows, report.Bad, len(reasons)), "12 6 0")
}

func TestJSONMayGainFrames(t *testing.T) {
	f := newFramedFixture(t)
	f.send(slices.Repeat([]string{`{"a":1}`}, headMessages)...)
	f.send(wiretest.Framed(jsonSale, []byte(`{"a":2}`)))
	lines, _, err := f.list(f.open())
	testkit.Check(t, err)
	wiretest.Equal(t, fmt.Sprint(slices.Compact(lines)), "[1 2]")

	f.client.config.Registry = nil
	_, _, err = f.list(f.open())
	testkit.Fails(t, err, "offset 200", "the id of schema 5")
	if !slices.Contains(fault.Cures(err), fault.Registry) {
		t.Errorf("%v names no cure", err)
	}
}

func TestAFrameInAHeaderIsRefusedWithoutARegistry(t *testing.T) {
	f := newFramedFixture(t)
	headers := []kgo.RecordHeader{{Key: "trace"}, {Key: "__value_schema_id", Value: []byte(sale(firstSale))}}
	f.Send(f.producer, &kgo.Record{Topic: f.topic, Value: wiretest.Avro("a", "\x01"), Headers: headers})
	wiretest.Equal(t, f.table(f.open()), "[shop price] [a,0.1]")
	f.client.config.Registry = nil
	f.refuses("the id of schema 1")
}

func TestTheRegistryMayWantACertificate(t *testing.T) {
	f := newFramedFixture(t)
	server := httptest.NewUnstartedServer(f.registry.Handler())
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := keyBlock(server.TLS.Certificates[0].PrivateKey)
	testkit.Check(t, err)
	both := testkit.File(t, "both.pem", string(pem.EncodeToMemory(certificateBlock(server.Certificate().Raw)))+string(pem.EncodeToMemory(key)))
	f.client.config.Registry = Properties{
		"schema.registry.url": server.URL, "schema.registry.ssl.truststore.location": both, "schema.registry.ssl.keystore.location": both,
	}.lazyRegistry()
	f.send(sale(firstSale, "a", "\x01"))
	wiretest.Equal(t, f.table(f.open()), "[shop price] [a,0.1]")
}

func TestTheRegistrysSettings(t *testing.T) {
	for text, want := range map[string]string{
		"schema.registry.url=a:1, b:2":                                                                                                  "[http://a:1 http://b:2] : ",
		"schema.registry.url=https://me:p/a,s@s%21@a/api,https://b":                                                                     "[https://a/api https://b] me:p/a,s@s! ",
		"schema.registry.url=http://a|basic.auth.user.info=me:x:y":                                                                      "[http://a] me:x:y ",
		"schema.registry.url=http://a|schema.registry.basic.auth.user.info=me:own":                                                      "[http://a] me:own ",
		"schema.registry.url=http://a|bearer.auth.token=t":                                                                              "[http://a] : t",
		"schema.registry.url=http://a|basic.auth.credentials.source=SASL_INHERIT|sasl.mechanism=PLAIN|sasl.username=me|sasl.password=p": "[http://a] me:p ",
	} {
		properties := Properties{}
		for line := range strings.SplitSeq(text, "|") {
			name, value, _ := strings.Cut(line, "=")
			properties[name] = value
		}
		config, err := properties.Config()
		testkit.Check(t, err)
		got, err := config.Registry()
		testkit.Check(t, err)
		wiretest.Equal(t, fmt.Sprintf("%v %s:%s %s", got.URLs, got.Username, got.Password, got.Token), want)
	}
}
