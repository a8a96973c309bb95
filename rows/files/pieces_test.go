package files_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows/csv"
	"example.com/strata/rows/files"
	"example.com/strata/rows/jsonl"
)

type rowTexts []string

func (r *rowTexts) Add(batch *table.Batch) error {
	for row := range int(batch.NumRows()) {
		*r = append(*r, string(batch.AppendRow(nil, row)))
	}
	return nil
}

func examine(t *testing.T, path string, options table.Options) *files.Content {
	entries, err := files.List(t.Context(), []string{path}, options)
	testkit.Check(t, err)
	content, err := files.Examine(t.Context(), entries[0], options)
	testkit.Check(t, err)
	t.Cleanup(content.Close)
	return content
}

func gzipFile(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	testkit.Check(t, w.Close())
	return testkit.File(t, "in.gz", packed.String())
}

// small makes pieces of about 50 KB.
var small = table.Options{SplitBytes: 200, Rules: table.Rules{MaxRowBytes: 1000}}

func readPieces(t *testing.T, content *files.Content) (all rowTexts, pieces int, err error) {
	open := func(entries []files.Entry, options table.Options) (*files.Table, error) {
		return files.OpenEntries(t.Context(), entries, options, jsonl.Open, csv.Open)
	}
	err = content.EachPiece(t.Context(), small, open, func(piece *files.Table) error {
		pieces++
		_, _, err := table.Fold(t.Context(), piece, table.Query{Numbers: []int{1}, Workers: 1}, func() *rowTexts { return &all })
		return err
	})
	return all, pieces, err
}

func TestPiecesHaveTheRowsOfTheWholeFile(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		end, text := []string{"\n", "\r\n", "\r"}[seed%3], []byte("A title\n\nk;v;note\n")
		if seed%4 == 3 {
			end, text = "\n", nil
		}
		for i := range 6000 + random.IntN(4000) {
			note := strings.Repeat([]string{"x", "\n", `""`, ";"}[random.IntN(4)], random.IntN(40))
			if seed%4 == 3 {
				text = fmt.Appendf(text, `{"k":"k%d","v":%d,"note":%q}%s`, i, random.IntN(99), note, end)
			} else {
				text = fmt.Appendf(text, `k%d;%d;"%s"%s`, i, random.IntN(99), note, end)
			}
		}
		text = text[:len(text)-int(seed%2)*len(end)]
		plain, packed := testkit.File(t, "in", string(text)), gzipFile(t, string(text))
		var want rowTexts
		_, _, err := table.Fold(t.Context(), open(t, plain), table.Query{Workers: 1}, func() *rowTexts { return &want })
		testkit.Check(t, err)
		t.Run("without a place for copies", func(t *testing.T) {
			t.Setenv("TMPDIR", plain)
			content := examine(t, packed, small)
			got, pieces, err := readPieces(t, content)
			if testkit.Check(t, err); pieces < 3 || !slices.Equal(got, want) {
				t.Errorf("seed %d: %d pieces have %d rows, and not the %d of the file", seed, pieces, len(got), len(want))
			}
			whole := examine(t, plain, small)
			digest, _ := content.Digest(t.Context())
			if wanted, _ := whole.Digest(t.Context()); digest != wanted || digest == "" {
				t.Errorf("seed %d: the digest is %q, and %q without compression", seed, digest, wanted)
			}
		})
	}
}

func TestFaultsInLaterPiecesAreFound(t *testing.T) {
	clean := "k,v\n" + strings.Repeat("a,1\nb,25\n", 30_000)
	for text, want := range map[string]string{
		clean + "c,oops\n" + clean: "line 60002", clean + "c,\"1\n" + clean: "longer than 1000", clean + "c,\"1\n": "never closed", clean + "Total,780000\n": "line 60002",
	} {
		_, _, err := readPieces(t, examine(t, gzipFile(t, text), small))
		testkit.Fails(t, err, want)
	}
	packed := testkit.Read(t, gzipFile(t, clean))
	_, _, err := readPieces(t, examine(t, testkit.File(t, "cut.gz", packed[:len(packed)-20]), small))
	testkit.Fails(t, err, "cut short")
}
