package main

import (
	"bufio"
	"fmt"
	"time"
)

// sales has the columns of the Online Retail table, and a day. An invoice has 20 lines, one in
// 50 is a cancellation, and they come in order through 373 days.
func sales() shape {
	const linesEach, span = 20, 373 * 24 * time.Hour
	first := time.Date(2010, time.December, 1, 0, 0, 0, 0, time.UTC)
	var number, customer, country string
	var moment time.Time
	return shape{"InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country,day", func(w *bufio.Writer, i, rows int) {
		if i%linesEach == 0 {
			number, customer, country = fmt.Sprint(536365+i/linesEach), "", place(int(zipf.Uint64()%38))
			moment = first.Add(time.Duration(float64(span) * float64(i) / float64(rows))).Truncate(time.Minute)
			if random.IntN(50) == 0 {
				number = "C" + number
			}
			if random.IntN(4) > 0 {
				customer = fmt.Sprint(12000 + random.IntN(6000))
			}
		}
		item := random.IntN(4000)
		fmt.Fprintf(w, "%s,%d%s,%s HANGING HEART %d,%d,%s,%.2f,%s,%s,%s\n", number, 20000+item, pick("", "", "", "A", "B"), pick("WHITE", "RED"), item,
			1+random.IntN(24), moment.Format(time.DateTime), value(item)/25, customer, country, moment.Format(time.DateOnly))
	}}
}
