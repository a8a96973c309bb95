// Command generate writes the benchmarks' inputs to standard output, from a fixed seed.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

var random = rand.New(rand.NewPCG(1, 2))

// value is lognormal, with a spread that differs by group.
func value(group int) float64 { return 80 * math.Exp((0.3+float64(group%7)/8)*random.NormFloat64()) }

func pick(words ...string) string { return words[random.IntN(len(words))] }

var places = []string{"el Raval", "Gràcia", "Sant Antoni", "les Corts", "Horta", "la Sagrada Família", "Porta", "el Poble Sec"}

func place(group int) string { return places[group%len(places)] + " " + strconv.Itoa(group) }

type shape struct {
	header string
	row    func(w *bufio.Writer, i, rows int)
}

func short(groupOf func(i, rows int) int) shape {
	return shape{"year,district,district_name,code,key,gender,age,value", func(w *bufio.Writer, i, rows int) {
		group, age := groupOf(i, rows), random.IntN(20)*5
		fmt.Fprintf(w, "%d,%d,%s,%d,%s,%s,%d-%d,%.0f\n", 2013+random.IntN(5), group%10, places[group%10%8], group, place(group), pick("Male", "Female"), age, age+4, value(group))
	}}
}

var zipf = rand.NewZipf(random, 1.2, 1, 9999)

var shapes = map[string]shape{
	"short":  short(func(int, int) int { return random.IntN(73) }),
	"sorted": short(func(i, rows int) int { return i * 1000 / rows }),
	"quoted": {"id,key,attributes,value", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(3000)
		fmt.Fprintf(w, `%d,"station %d, north","[{""name"":""%s"",""url"":""https://example.com/levels/%d"",""ok"":true}]",%.2f`+"\n", i, group, place(group), random.IntN(1e6), value(group))
	}},
	"multiline": {"id,key,comment,value", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(200)
		fmt.Fprintf(w, "%d,%s,\"Dear team,\n%s\nthe 5\"\" pipe, again\",%.1f\n", i, place(group), strings.Repeat("thanks, ", random.IntN(12)), value(group))
	}},
	"sales": sales(),
	"many":  manyStrata(500_000),
	"some":  manyStrata(50_000),
	"wide": {"key,value" + numbered(",c", 58), func(w *bufio.Writer, _, _ int) {
		group := random.IntN(100)
		fmt.Fprintf(w, "%s,%.2f", place(group), value(group))
		for range 58 {
			_, _ = w.Write(strconv.AppendInt(append(w.AvailableBuffer(), ','), random.Int64N(100_000), 10))
		}
		_ = w.WriteByte('\n')
	}},
	"longkeys": {"time,key,status,value", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(5000)
		fmt.Fprintf(w, "%d,https://shop.example.com/catalogue/outdoor/tents-and-shelters/item-%d?ref=home,%s,%.1f\n", 1_700_000_000+i, group, pick("200", "304", "404"), value(group))
	}},
	"threekeys": {"time,key,device,channel,user,value", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(250)
		fmt.Fprintf(w, "%d,region-%d,%s,%s,%d,%.2f\n", 1_700_000_000+i, group, pick("phone", "tablet", "desktop", "tv"), pick("search", "direct", "mail", "social", "ads"), random.IntN(1e7), value(group))
	}},
	"skew": {"id,key,flag,value", func(w *bufio.Writer, i, _ int) {
		group := int(zipf.Uint64())
		fmt.Fprintf(w, "%d,sku-%d,%s,%v\n", i, group, pick("yes", "no"), value(group)-60)
	}},
	"gaps": {"day,note,value,key\r", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(1 + random.IntN(800))
		amount := pick("", "0", strconv.Itoa(int(20/math.Pow(random.Float64(), 0.4))), strconv.Itoa(5*random.IntN(9+group)))
		fmt.Fprintf(w, "2026-%02d-%02d,%s,%s,%s\r\n", 1+i%12, 1+i%28, pick("", "", "paid", `"late, twice"`), amount, place(group))
	}},
	"jsonl": {"", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(73)
		fmt.Fprintf(w, `{"id":%d,"key":%q,"gender":%q,"age":%d,"active":%v,"value":%.2f}`+"\n", i, place(group), pick("Male", "Female"), random.IntN(95), i%3 == 0, value(group))
	}},
}

func manyStrata(strata int) shape {
	return shape{"id,key,day,flag,value", func(w *bufio.Writer, i, _ int) {
		group := random.IntN(strata)
		fmt.Fprintf(w, "%d,user-%d,%d,%s,%.2f\n", i, group, random.IntN(365), pick("yes", "no"), value(group))
	}}
}

func numbered(prefix string, count int) (text string) {
	for i := range count {
		text += prefix + strconv.Itoa(i)
	}
	return text
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: generate SHAPE ROWS")
	}
	s, known := shapes[os.Args[1]]
	rows, err := strconv.Atoi(os.Args[2])
	if !known || err != nil {
		log.Fatal("unknown shape, or not a number of rows")
	}
	w := bufio.NewWriterSize(os.Stdout, 1<<20)
	if s.header != "" {
		fmt.Fprintln(w, s.header)
	}
	for i := range rows {
		s.row(w, i, rows)
	}
	if err := w.Flush(); err != nil {
		log.Fatal(err)
	}
}
