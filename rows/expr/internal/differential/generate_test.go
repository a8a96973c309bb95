//go:build cgo

package differential

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// columns gives the type of each column, and the values that its rows are drawn from.
var columns = []struct{ name, kind, values string }{
	{"i", "BIGINT", "0|1|-1|2|7|-7|15|100|-250|4611686018427387904|9223372036854775807|-9223372036854775808|3037000500|9007199254740993"},
	{"j", "BIGINT", "0|1|2|3|-1|-2|-3|5|12|-40"},
	{"f", "DOUBLE", "0|0.5|-0.5|1.5|2.5|-2.5|0.1|3|7|1234.5678|1e-7|1e15|1e19|-1e300|2.675|1.005"},
	// These lie at a half, or just beside one. DuckDB rounds them to digits differently before 2.0.1, so package expr tests that itself.
	{"e", "DOUBLE", "0.15|0.25|0.35|-0.45|1.115|8.345|0.285|-1.015|4.35|0.615|250|0.000015|1234567.845|0.49999999999999994|1000000000000000.5"},
	{"g", "DOUBLE", "0|1|-1.25|2|0.3|100|nan|inf|-inf"},
	{"h", "FLOAT", "0|0.1|1.5|-2.25|7|1000.3"},
	{"m", "DECIMAL(12,2)", "0|0.05|-0.05|1.5|2.5|-2.5|7|19.99|-1234.55|99999999.99"},
	{"w", "DECIMAL(30,4)", "0|1|0.0005|-12.3456|7|12345678901234567890.5"},
	{"s", "VARCHAR", "|a|abc|ABC|a,b,c| pad |Straße|日本語|a%c|a_c|C123|it's|aXbXc|\u00a0x\t|a\"b"},
	{"n", "VARCHAR", "12|-7| 3 |2.5|1e2|+5|007|1_000|.5|5.|0x1f|abc|true|f|9223372036854775808|-0.005|1 2|--1"},
	{"k", "VARCHAR", "2011-03-05|2011-3-5|2012/02/29|2011-02-29|2011-03-05 12:30:01|2011-03-05T08:05:00.25|2011-03-05 1:02:03|5/3/2011 8:26|31/12/1999 23:59|30/2/2011 1:00|05-Mar-11 01:02 PM|soon"},
	{"d", "DATE", "2011-03-05|2011-03-01|2010-12-31|2012-02-29|2011-01-02|1969-12-31|1970-01-01|2024-12-30|1900-03-01|2150-06-15"},
	{"t", "TIMESTAMP", "2011-03-05 12:30:01|2011-03-01 00:00:00|2010-12-31 23:59:59.999999|1969-12-31 23:59:59.5|2012-02-29 06:00:00|1999-07-04 00:00:01|2150-01-01 01:01:01"},
	{"z", "TIMESTAMPTZ", "2011-03-05 12:30:01+00|2011-03-01 00:30:00+02|1969-06-01 00:00:00+00"},
	{"b", "BOOLEAN", "true|false"},
}

// grammar has the forms of each symbol. Those before the bar have no symbols, and so end a branch.
var grammar = map[string]string{
	"int": `i; j; j; 0; 1; 2; -3; 10; 9223372036854775807; NULL::BIGINT
		| ($big + $int); ($big - $int); ($int * $big); ($big // $int); ($big % $int); (- $big); abs($big); sign($num)::BIGINT; round($big, $digits); trunc($big)
		; length($text); strpos($text, $text); CAST($num AS BIGINT); TRY_CAST($float AS INTEGER); TRY_CAST(n AS BIGINT); n::BIGINT; e::BIGINT; $bool::BIGINT
		; $part($moment); date_part('$part', $moment); extract($part FROM $moment); date_diff('$unit', $local, $local); ($date - $date); $any`,
	"big": `i; j | $int::BIGINT`,
	"dec": `m; w; 1.5; -2.25; 10.0; 3.125
		| ($dec + $exact); ($exact - $dec); (m * $exact); ($dec % $exact); (- $dec); abs($dec); round($dec, $digits); round($dec); floor($dec); ceil($dec); trunc($dec)
		; CAST($num AS DECIMAL(9,2)); TRY_CAST(e AS DECIMAL(12,2)); (e * j)::DECIMAL(18,1); TRY_CAST(n AS DECIMAL(6,2)); $any`,
	"float": `f; g; f; 2.5e0; 1e-3
		| ($float + $num); ($num - $float); ($float * $num); ($plain / $plain); ($float % $plain); ($float // $plain); (- $float); abs($float); round(f, $digits); round(g, $digits); round(e); round($float)
		; floor($float); ceil($float); trunc($float); floor($big); sqrt($plain); CAST($plain AS DOUBLE); TRY_CAST(n AS DOUBLE); epoch($moment); (h * $plain)::DOUBLE; $any`,
	"curve": `ln(f) | ln($plain); log($plain); log2($plain); exp($plain); pow($plain, j)`,
	"exact": `j; m | $int; $dec`,
	// DuckDB may round a decimal of many digits twice on its way to a float.
	"plain": `j; m; f | $int; $float; m; 1.5`,
	"num":   `j; m; f; h | $plain`,
	"text": `s; s; n; 'a'; ''; 'X'; ','; 'abc'; 'ß'
		| ($text || $text); ($text || $shown); concat($text, $shown, $text); lower($text); upper($text); trim($text); ltrim($text); rtrim($text, $text); trim($text, $text)
		; substring($text, j); substr($text, $small, $small); left($text, $small); right($text, $small); replace($text, $text, $text); split_part($text, $text, $small)
		; CAST($shown AS VARCHAR); strftime($local, '%Y-%m %d/%y %H:%M:%S %b %B %a %A %I%p'); regexp_extract($text, '([a-z])(.)', 2); $any`,
	"shown": `f; m; w; b; t; z; h | $int; $date; $local`,
	"date":  `d; DATE '2011-03-01' | ($date + j::INTEGER); ($date - 7); CAST($moment AS DATE); TRY_CAST(k AS DATE); $any`,
	"time": `t; TIMESTAMP '2011-03-05 12:30:01'
		| date_trunc('$unit', $local); CAST($moment AS TIMESTAMP); TRY_CAST(k AS TIMESTAMP); strptime(k, '%d/%m/%Y %H:%M'); strptime(k, '%d-%b-%y %I:%M %p'); epoch_ms(j); coalesce($date, $time); $any`,
	"local":  `d; t | $date; $time`,
	"moment": `d; t; z | $local; date_trunc('$unit', z); to_timestamp(m)`,
	"bool": `b; true; false; NULL::BOOLEAN
		| ($bool AND $bool); ($bool OR $bool); (NOT $bool); $test; $test; $test; ($bool $is); TRY_CAST(n AS BOOLEAN); $int::BOOLEAN
		; ($text $not LIKE $pattern); ($text $not ILIKE $pattern); (s LIKE 'a!%_' ESCAPE '!'); starts_with($text, $text); ends_with($text, $text); contains($text, $text)
		; regexp_matches($text, '^[a-c]+$'); $any; (NOT j $op 2 OR j + 1 * 2 $op - j % 3 AND b IS NOT NULL)`,
	"test": `b | ($num $op $num); ($exact $op $exact); ($text $op $text); ($moment $op $moment); ($bool $op $bool); ($num $not BETWEEN $num AND $num)
		; ($int $not IN ($int, $int)); ($text $not IN ('a', 'abc', '', 'C123', $text)); ($num IS $not NULL); ($text IS $not DISTINCT FROM $text); $bounded`,
	// Bounds can decide these.
	"bounded": `(j $op 2); (3 $op j); (i $op 1.5); (f $op 1.5); (g $op 2); (h $op 0.1); (m $op 2.5); (s $op 'abc'); (d $op '2011-03-01'); (t $op '2011-03-01'); (z $op '2011-03-01 00:00:00+02')
		; (j $not IN (1, 2, -40, 12, 7)); (j $not IN (1, NULL)); (d $not BETWEEN '2011-01-01' AND '2011-12-31'); (year(t) $op 2011); (date_trunc('month', d) $op '2011-03-01'); (t::DATE $op '2011-03-05'); (j IS $not NULL); b`,
	"filter":  `b | $bounded; $bounded; $bounded; ($filter AND $filter); ($filter OR $filter); (NOT $filter); $bool`,
	"op":      `=; <>; <; <=; >; >=; !=`,
	"not":     `; NOT`,
	"is":      `IS TRUE; IS NOT TRUE; IS FALSE; IS NULL`,
	"pattern": `'a%'; '%c'; '%b%'; 'a_c'; '_'; '%'; ''; 'a%b%c'; 'abc'; '%ß_'; 'a%a'; '___'`,
	"digits":  `0; 1; 2; -1; -2; 5`,
	"small":   `j; 0; 1; 2; -1; -2; 4`,
	"part":    `year; quarter; month; day; week; isoyear; isodow; dayofweek; dayofyear; hour; minute; second`,
	"unit":    `year; quarter; month; week; day; hour; minute; second`,
	// $same is the symbol that $any stands in.
	"any": `CASE WHEN $bool THEN $same ELSE $same END; CASE WHEN $bool THEN $same WHEN $bool THEN $same END; CASE j WHEN 1 THEN $same WHEN $int THEN $same ELSE $same END
		; coalesce($same, $same); nullif($same, $same); least($same, $same); greatest($same, $same, $same)`,
}

var (
	symbol   = regexp.MustCompile(`\$[a-z]+`)
	branches = regexp.MustCompile(`\s\|\s`)
)

// generate returns a random form of a symbol, with up to so many levels.
func generate(random *rand.Rand, name string, depth int) string {
	parts := branches.Split(grammar[name], 2)
	forms := strings.Split(parts[0], ";")
	if len(parts) > 1 && depth > 0 && random.IntN(5) > 0 {
		forms = strings.Split(parts[1], ";")
	}
	form := strings.TrimSpace(forms[random.IntN(len(forms))])
	if form == "$any" {
		forms = strings.Split(strings.ReplaceAll(grammar["any"], "$same", "$"+name), ";")
		form = "(" + strings.TrimSpace(forms[random.IntN(len(forms))]) + ")"
	}
	// A form that only picks another symbol adds no level.
	if symbol.FindString(form) != form {
		depth--
	}
	return symbol.ReplaceAllStringFunc(form, func(inner string) string { return generate(random, inner[1:], depth) })
}
