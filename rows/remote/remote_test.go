package remote_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/storetest"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/parquet"
	_ "example.com/strata/rows/remote"
)

func open(t *testing.T, paths ...string) *rows.Files {
	t.Helper()
	source, err := rows.Open(t.Context(), paths, rows.Options{})
	testkit.Check(t, err)
	t.Cleanup(source.Close)
	return source
}

func checkLines(t *testing.T, source rows.Source, want ...string) {
	t.Helper()
	got, err := typed.Lines(t.Context(), source)
	testkit.Check(t, err)
	typed.SameLines(t, got, want)
}

func encode(t *testing.T, isParquet bool, records []arrow.Record) []byte {
	var data bytes.Buffer
	var writer arrowformat.Writer
	var err error
	if isParquet {
		writer, err = parquet.NewWriter(&data, records[0].Schema())
	} else {
		writer, err = arrowformat.NewFileWriter(&data, records[0].Schema())
	}
	testkit.Check(t, err)
	for _, record := range records {
		testkit.Check(t, writer.Write(record))
	}
	testkit.Check(t, writer.Close())
	return data.Bytes()
}

func TestTypedObjectsSurviveFaults(t *testing.T) {
	fake := storetest.Start(t)
	fake.CutEvery.Store(5)
	fake.ThrottleEvery.Store(7)
	typed.ForSeeds(t, 8, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 4, 3000)
		key := []string{"a.parquet", "parquet", "a.arrow"}[random.IntN(3)]
		url := fake.Put(key, encode(t, key != "a.arrow", made.Slices(random)))
		if random.IntN(2) == 0 {
			url = fake.URL + "/lake/" + key + "?signature=1"
		}
		checkLines(t, open(t, url), made.Lines()...)
	})
	if fake.Faults.Load() < 4 {
		t.Errorf("there were only %d faults", fake.Faults.Load())
	}
}

func zipped(text string) []byte {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return data.Bytes()
}

func TestAFolderOfObjects(t *testing.T) {
	fake := storetest.Start(t)
	var want []string
	for day := 10; day < 40; day++ {
		text := fmt.Sprintf("k,v\na,%d\n", day)
		data := [][]byte{[]byte(text), zipped(text)}[day%2]
		fake.Put(fmt.Sprintf("t/day=%d/city=A%%2FB é+/part.csv", day), data)
		want = append(want, fmt.Sprintf("a,%d,%[1]d,A/B é+", day))
	}
	for _, key := range []string{"t/_SUCCESS", "t/_temporary/0/a.csv", "t/day=10/.a.crc", "t/day=10_$folder$", "t2/a.csv"} {
		fake.Put(key, []byte("k,v\nwrong,0\n"))
	}
	for _, mark := range []string{"t", "t/", "t/day=11/", "t/day=12"} {
		fake.Put(mark, []byte{})
	}
	fake.CutEvery.Store(11)
	for _, url := range []string{"s3://lake/t", "s3://lake/t/", "s3://lake/t/*", "s3://lake/t/**/*.csv", "s3://lake/t/day=??/*/p*"} {
		checkLines(t, open(t, url, "s3://lake/t/day=10/city=A%2FB é+/part.csv"), want...)
	}
	checkLines(t, open(t, fake.URL+"/lake/t/day%3D10/city=A%252FB%20%C3%A9+/part.csv"), want[0])
}

// wideParquet has 20 columns of random numbers.
func wideParquet(t *testing.T) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var fields []arrow.Field
	var columns []arrow.Array
	for column := range 20 {
		numbers := array.NewInt64Builder(memory.DefaultAllocator)
		for range 10_000 {
			numbers.Append(random.Int64())
		}
		fields = append(fields, arrow.Field{Name: fmt.Sprint("c", column), Type: numbers.Type()})
		columns = append(columns, numbers.NewArray())
	}
	return encode(t, true, []arrow.Record{array.NewRecord(arrow.NewSchema(fields, nil), columns, -1)})
}

func TestOnlyTheNeededColumnsAreDownloadedAndOnlyOnce(t *testing.T) {
	fake := storetest.Start(t)
	data := wideParquet(t)
	source := open(t, fake.Put("a.parquet", data))
	query := rows.Query{Key: []int{3}, Numbers: []int{7}}
	index := table.NewIndex(source, &query)
	_, err := rows.Scan(t.Context(), source, query)
	testkit.Check(t, err)
	if sent := fake.Bytes.Load(); sent > int64(len(data))*3/20 {
		t.Errorf("2 of 20 columns took %d of %d bytes", sent, len(data))
	}
	fetched, err := index.Fetch(t.Context(), []int64{5, 9000}, rows.Query{})
	testkit.Check(t, err)
	all, err := typed.Lines(t.Context(), source)
	testkit.Check(t, err)
	typed.SameLines(t, []string{string(fetched[0]), string(fetched[1])}, []string{all[5], all[9000]})
	const listings = 1 << 10
	if fake.Bytes.Load() > int64(len(data))+listings || fake.Requests.Load() > 12 {
		t.Errorf("three readings took %d requests and %d of %d bytes", fake.Requests.Load(), fake.Bytes.Load(), len(data))
	}
}

func TestASmallRowGroupComesWholeIfItsRowsAreWanted(t *testing.T) {
	fake := storetest.Start(t)
	source := open(t, fake.Put("a.parquet", wideParquet(t)))
	fake.Requests.Store(0)
	_, _, err := typed.Collect(t.Context(), source, rows.Query{Key: []int{3}, Numbers: []int{7}, WantsRows: true}, typed.WholeRow)
	if err != nil || fake.Requests.Load() != 1 {
		t.Errorf("it took %d requests, %v", fake.Requests.Load(), err)
	}
}

func TestAReplacedObjectIsRefused(t *testing.T) {
	fake := storetest.Start(t)
	text := "k,v\n" + strings.Repeat("a,1\n", 100_000)
	for _, url := range []string{"s3://lake/a.csv", fake.URL + "/lake/a.csv"} {
		for _, now := range [][]byte{[]byte(strings.ReplaceAll(text, "1", "2")), []byte("k,v\n"), nil} {
			fake.Put("a.csv", []byte(text))
			entries, err := rows.List(t.Context(), []string{url}, rows.Options{})
			testkit.Check(t, err)
			source := open(t, url)
			fake.Put("a.csv", now)
			_, whileRead := typed.Lines(t.Context(), source)
			_, whenOpened := rows.OpenEntries(t.Context(), entries, rows.Options{})
			for _, err := range []error{whileRead, whenOpened, entries[0].ReadAt(t.Context(), make([]byte, 2), 1)} {
				if !errors.Is(err, rows.ErrChanged) {
					t.Errorf("%s becomes %d bytes, and the error is %v", url, len(now), err)
				}
			}
		}
	}
}

func TestServersWithoutRanges(t *testing.T) {
	var referers []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/a.csv", http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
			fallthrough
		default:
			referers = append(referers, r.Referer())
			fmt.Fprint(w, "k,v\na,1\n")
		}
	}))
	defer server.Close()
	checkLines(t, open(t, server.URL+"/moved?token=hush"), "a,1")
	_, err := rows.Open(t.Context(), []string{server.URL + "/cut"}, rows.Options{})
	testkit.Fails(t, err, "the connection was cut")
	if slices.Max(referers) != "" {
		t.Errorf("the second server was told of %q", referers)
	}
}

func TestRefusalsHaveNoSecrets(t *testing.T) {
	fake := storetest.Start(t)
	fake.Put("bad.csv", []byte("k,v\na,1\nb\n"))
	fake.Put("delta/_delta_log/0.json", []byte("{}"))
	fake.Put("delta/day=1/a.parquet", []byte("PAR1"))
	withPassword := strings.Replace(fake.URL, "://", "://me:hush@", 1)
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for url, want := range map[string]string{
		withPassword + "/lake/none.csv?s=hush": "/lake/none.csv: the server answers 404",
		withPassword + "/lake/bad.csv?s=hush":  "/lake/bad.csv, line 3",
		untrusted.URL + "/a.csv?s=hush":        "certificate",
		fake.URL + "x/a.csv?s=hush":            "not a valid URL",
		"s3://me:hush@lake/bad.csv":            "not in the URL",
		"s3://lake/none":                       "no object or folder",
		"s3://lake/*.none":                     "no file matches",
		"s3://pond/a.csv":                      "no such bucket",
		"s3://lake":                            "s3://lake/delta/ is a Delta table",
		"s3://lake/delta/day=1/":               "s3://lake/delta/ is a Delta table",
		"s3://lake/delta/d*/*.parquet":         "s3://lake/delta/ is a Delta table",
		"s3://lake/delta/day=1/a.parquet":      "s3://lake/delta/ is a Delta table",
	} {
		source, err := rows.Open(t.Context(), []string{url}, rows.Options{})
		if err == nil {
			_, err = typed.Lines(t.Context(), source)
			source.Close()
		}
		testkit.Fails(t, err, want)
		if strings.Contains(err.Error(), "hush") {
			t.Error(err)
		}
	}
	_, _, err := open(t, fake.URL+"/lake/bad.csv?s=hush").Reopening()
	testkit.Fails(t, err, "bad.csv has a query")
}

func TestAProfileGivesTheEndpointAndTheKeys(t *testing.T) {
	var signed string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed = r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	storetest.Use(t, "")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_REGION", "")
	place := "region = eu-west-3\nendpoint_url = " + server.URL + "\n"
	t.Setenv("AWS_CONFIG_FILE", testkit.File(t, "config", "[default]\n"+place+"[profile work]\n"+place+"[profile role]\nrole_arn = a\n"+place))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", testkit.File(t, "credentials", "[work]\naws_access_key_id = WORK\naws_secret_access_key = a\n"))
	for profile, want := range map[string]string{"work": "check the credentials", "role": `the AWS profile "role"`, "": "no credentials were found"} {
		t.Setenv("AWS_PROFILE", profile)
		signed = ""
		_, err := rows.List(t.Context(), []string{"s3://lake/a.csv"}, rows.Options{})
		testkit.Fails(t, err, want)
		if isSigned := strings.Contains(signed, "=WORK/") && strings.Contains(signed, "/eu-west-3/"); isSigned != (profile == "work") {
			t.Errorf("the profile %q signs %q", profile, signed)
		}
	}
}
