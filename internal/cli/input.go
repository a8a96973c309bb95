package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// RowFlags say how rows are read, from files or topics, and include [ExpressionFlags].
func RowFlags() []cli.Flag { return append(valueFlags(), ExpressionFlags()...) }

func valueFlags() []cli.Flag {
	const category = InputCategory
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "all-attributes", Category: category, Usage: "the `NAMES` of all columns, for input without a header"},
		&cli.StringFlag{Name: "delimiter", Category: category, Usage: "the `CHARACTER` between fields, or tab", DefaultText: "detected"},
		&cli.StringFlag{Name: "quote", Category: category, Usage: "`none` if quotes are plain text", DefaultText: `"`},
		&cli.StringFlag{Name: "escape", Category: category, Usage: "the `CHARACTER`, usually \\, that makes text of a quote, delimiter or line end", DefaultText: "none"},
		&cli.StringFlag{Name: "decimal", Category: category, Usage: "the decimal `MARK`: . or ,", DefaultText: "detected"},
		&cli.StringSliceFlag{Name: "na", Category: category, Usage: "more `MARKERS` of a missing number, such as -9999"},
		&cli.StringSliceFlag{Name: "type", Category: category, DefaultText: "declared, or inferred",
			Usage: "decide a column's type with `COLUMN=TYPE`: text, integer, number, decimal(P,S), boolean, date, timestamp, timestamptz; may be repeated"},
		&cli.StringFlag{Name: "bad-rows", Category: category, Value: "stop", Usage: "what to do at a bad row: `stop` or skip"},
		&cli.StringFlag{Name: "rejects", Category: category, Usage: "skip bad rows, and keep them in `FILE`"},
		&cli.StringFlag{Name: "max-bad-share", Category: category, Usage: "refuse to skip more than this `SHARE` of the rows, such as 5%", DefaultText: "50%"},
		&cli.IntFlag{Name: "max-row-bytes", Category: category, Usage: "refuse a row longer than `N` bytes", DefaultText: fmt.Sprint(table.DefaultMaxRowBytes)},
		&cli.IntFlag{Name: "max-columns", Category: category, Usage: "refuse more than `N` columns", DefaultText: fmt.Sprint(table.DefaultMaxColumns)},
		&cli.IntFlag{Name: "max-depth", Category: category, Usage: "refuse JSON nested more than `N` deep", DefaultText: fmt.Sprint(table.DefaultMaxDepth)},
	}
}

// FileFormFlags say how files and their values are written.
func FileFormFlags() []cli.Flag {
	const category = InputCategory
	return append(valueFlags(),
		&cli.StringFlag{Name: "header-exists", Category: category, Value: "1", Usage: "`1` if the first row names the columns, 0 if it is data"},
		&cli.IntFlag{Name: "skip-rows", Category: category, Usage: "skip `N` lines above the header", DefaultText: "detected"},
		&cli.IntFlag{Name: "skip-footer", Category: category, Usage: "skip the last `N` lines, such as notes", DefaultText: "none"},
		&cli.StringSliceFlag{Name: "skip-lines", Category: category, Usage: "leave out these `LINES` of each file, such as 2,7-9"},
		&cli.StringFlag{Name: "totals", Category: category, Value: "stop", Usage: "what to do at totals and subtotals: `stop`, skip or keep"},
		&cli.StringFlag{Name: "row-names", Category: category, Usage: "`1` if rows start with a name that the header lacks, as R writes; 0 if not"},
		&cli.StringFlag{Name: "encoding", Category: category, Usage: "the text's encoding, by `NAME`, such as windows-1252", DefaultText: "UTF-8, or UTF-16 by its BOM"},
		&cli.BoolFlag{Name: "no-path-columns", Category: category, Usage: "make no columns of folders named name=value", DisableDefaultText: true},
		&cli.BoolFlag{Name: "live-files", Category: category, Usage: "the files named are the live ones of a Delta, Iceberg or Hudi table", DisableDefaultText: true},
	)
}

// FileFlags are [FileFormFlags], [ExpressionFlags] and -csv-path.
func FileFlags() []cli.Flag {
	return append(slices.Concat(FileFormFlags(), ExpressionFlags()), &cli.StringSliceFlag{Name: "csv-path", Usage: "the input: a `FILE`, a folder, a glob, or - for standard input"})
}

// RowOptions reads [RowFlags] and [FileFormFlags].
func (j *Job) RowOptions() rows.Options {
	options := rows.Options{Columns: j.List("all-attributes"), Encoding: j.String("encoding"), Delimiter: j.delimiter()}
	options.Rules = rows.Rules{
		Decimal: j.String("decimal"), Missing: j.missingMarkers(), Types: j.givenTypes(), SkipBad: j.String("bad-rows") == "skip" || j.IsSet("rejects"),
		MaxRowBytes: j.Positive("max-row-bytes"), MaxColumns: j.Positive("max-columns"), MaxDepth: j.Positive("max-depth"),
	}
	options.Filter, options.Derive = j.expressions()
	if mark, named := map[string]string{"point": ".", "dot": ".", "comma": ","}[options.Decimal]; named {
		options.Decimal = mark
	}
	if !slices.Contains([]string{"", ".", ","}, options.Decimal) {
		j.Refuse("-decimal takes . or , not %q", options.Decimal)
	}
	if mode := j.String("bad-rows"); mode != "stop" && mode != "skip" {
		j.Refuse("-bad-rows takes stop or skip, not %q", mode)
	} else if mode == "stop" && j.IsSet("bad-rows") && options.SkipBad {
		j.Refuse("-rejects goes with -bad-rows skip")
	}
	options.MaxBadShare = j.maxBadShare(options.SkipBad)
	options.Header, options.RowNames = j.zeroOrOne("header-exists"), j.zeroOrOne("row-names")
	options.Quoting, options.Totals, options.SkipLines = j.quoting(options.Delimiter), j.totals(), j.skippedLines()
	options.SkipRows, options.SkipFooter = j.lineCount("skip-rows"), j.lineCount("skip-footer")
	options.NoPathColumns, options.LiveFiles = j.Bool("no-path-columns"), j.Bool("live-files")
	return options
}

func (j *Job) maxBadShare(skips bool) float64 {
	if !j.IsSet("max-bad-share") {
		return 0
	}
	share, _, err := ParseShare(j.String("max-bad-share"))
	if err != nil || !(share > 0 && share <= 1) {
		j.Refuse("-max-bad-share takes a share above 0 and up to 100%%, such as 5%% or 0.05, not %q", j.String("max-bad-share"))
	} else if !skips {
		j.Refuse("-max-bad-share goes with -bad-rows skip")
	}
	return share
}

var decimalComma = regexp.MustCompile(`^-?\d+,\d+$`)

func (j *Job) missingMarkers() (markers []string) {
	for _, text := range j.StringSlice("na") {
		if decimalComma.MatchString(text) {
			j.Refuse(`-na %s may be one number or two; for one, write -na '"%[1]s"', and for two, give -na twice`, text)
		}
		markers = append(markers, j.SplitList("na", text)...)
	}
	return markers
}

func (j *Job) givenTypes() map[string]rows.Type {
	types := map[string]rows.Type{}
	for _, text := range j.StringSlice("type") {
		at := strings.LastIndex(text, "=")
		if at < 1 {
			j.Refuse("-type takes a column, = and a type, not %q", text)
			continue
		}
		kind, err := rows.TypeNamed(text[at+1:])
		if err != nil {
			j.Refuse("-type %s: %w", text, err)
		}
		types[text[:at]] = kind
	}
	return types
}

func (j *Job) lineCount(name string) *int {
	if !j.IsSet(name) {
		return nil
	}
	if j.Int(name) < 0 {
		j.Refuse("-%s cannot be negative", name)
	}
	return new(j.Int(name))
}

func (j *Job) delimiter() byte {
	text := j.String("delimiter")
	if named, ok := map[string]byte{"": 0, "tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "pipe": '|', "space": ' '}[text]; ok {
		return named
	}
	if len(text) != 1 || strings.ContainsAny(text, "\"\r\n") || text[0] > 127 {
		j.Refuse("-delimiter takes one ASCII character other than a quote, or tab, not %q", text)
	}
	return text[0]
}
