package value

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"
)

// Times are written in UTC, and so alike on every machine, whatever zones it knows.

const secondsPerDay = 24 * 60 * 60

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// FloorDivide rounds down, so that the remainder is never negative.
func FloorDivide(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// These two spell out the common cases, for which a layout takes several times as long.

func appendDate(dst []byte, days int64) []byte {
	moment := time.Unix(days*secondsPerDay, 0).UTC()
	year, month, day := moment.Date()
	if year < 0 || year > 9999 {
		return moment.AppendFormat(dst, time.DateOnly)
	}
	dst = appendTwoDigits(appendTwoDigits(dst, year/100), year%100)
	return appendTwoDigits(append(appendTwoDigits(append(dst, '-'), int(month)), '-'), day)
}

func appendTimestamp(dst []byte, ticks int64, scale int, zoned bool) []byte {
	seconds, fraction := FloorDivide(ticks, powersOfTen[scale])
	days, clock := FloorDivide(seconds, secondsPerDay)
	dst = appendTwoDigits(append(appendDate(dst, days), 'T'), int(clock/3600))
	dst = appendTwoDigits(append(appendTwoDigits(append(dst, ':'), int(clock/60%60)), ':'), int(clock%60))
	if fraction > 0 {
		point := len(dst)
		dst = bytes.TrimRight(strconv.AppendInt(dst, powersOfTen[scale]+fraction, 10), "0")
		dst[point] = '.' // in place of the 1 that kept the leading zeros
	}
	if zoned {
		return append(dst, 'Z')
	}
	return dst
}

func appendTwoDigits(dst []byte, x int) []byte { return append(dst, '0'+byte(x/10), '0'+byte(x%10)) }

// appendClock writes a time of day with so many decimals, which are no fewer than its scale.
func appendClock(dst []byte, ticks int64, scale, decimals int) []byte {
	seconds, fraction := FloorDivide(ticks, powersOfTen[scale])
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if decimals == 0 {
		return dst
	}
	return fmt.Appendf(dst, ".%0*d", decimals, fraction*powersOfTen[decimals-scale])
}

var durationUnits = [...]string{0: "s", Millis: "ms", Micros: "us", Nanos: "ns"}

// appendDuration writes ticks of one scale in the unit of another that is no coarser.
func appendDuration(dst []byte, ticks int64, scale, wanted int) []byte {
	dst = strconv.AppendInt(dst, ticks, 10)
	for ; scale < wanted && ticks != 0; scale++ {
		dst = append(dst, '0')
	}
	return append(dst, durationUnits[wanted]...)
}

// A Moment is a date or a timestamp in ISO 8601, and how it was written.
type Moment struct {
	// Seconds count from 1970, in UTC if the text has a zone.
	Seconds, Nanos int64
	// Separator is T or a space, or 0 for a date alone.
	Separator  byte
	HasSeconds bool
	// Decimals counts the digits after the seconds.
	Decimals int
	// Zone is Z, the sign of an offset, or 0.
	Zone byte
}

// ParseMoment reads 2024-01-31, 2024-01-31 12:30 or 2024-01-31T12:30:59.5+01:00.
func ParseMoment(text []byte) (m Moment, ok bool) {
	days, text, ok := cutDate(text)
	m.Seconds = days * secondsPerDay
	if !ok || len(text) == 0 {
		return m, ok
	}
	if m.Separator = text[0]; m.Separator != 'T' && m.Separator != ' ' {
		return m, false
	}
	text, ok = m.cutClock(text[1:], 23)
	if !ok || len(text) == 0 {
		return m, ok
	}
	m.Zone = text[0]
	offset, ok := parseOffset(text)
	m.Seconds -= offset
	return m, ok
}

// twoDigits returns the number at text[at:at+2], or -1.
func twoDigits(text []byte, at int) int64 {
	if len(text) < at+2 || !isDigit(text[at]) || !isDigit(text[at+1]) {
		return -1
	}
	return int64(text[at]-'0')*10 + int64(text[at+1]-'0')
}

// cutDate also takes the years before 0 and after 9999, with which databases write infinity.
func cutDate(text []byte) (days int64, rest []byte, ok bool) {
	const shortestYear, longestYear = 4, 12
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	year, size := int64(0), 0
	for ; size < min(len(text), longestYear) && isDigit(text[size]); size++ {
		year = 10*year + int64(text[size]-'0')
	}
	year, text = sign*year, text[size:]
	month, day := twoDigits(text, 1), twoDigits(text, 4)
	if size < shortestYear || month < 1 || month > 12 || day < 1 || text[0] != '-' || text[3] != '-' {
		return 0, nil, false
	}
	days = firstDayOf(year, month) + day - 1
	return days, text[len("-01-31"):], day <= 28 || days < firstDayOf(year, month+1)
}

// firstDayOf counts the days from 1970 to a month. It starts years in March, so that a leap day
// is the last of its year.
func firstDayOf(year, month int64) int64 {
	const daysPer400Years, daysBefore1970 = 146_097, 719_468
	if month <= 2 {
		year, month = year-1, month+12
	}
	cycles, year := FloorDivide(year, 400)
	return cycles*daysPer400Years + 365*year + year/4 - year/100 + (153*(month-3)+2)/5 - daysBefore1970
}

// cutClock adds a time such as 12:30 or 12:30:59.5 to m.
func (m *Moment) cutClock(text []byte, lastHour int64) (rest []byte, ok bool) {
	hour, minute := twoDigits(text, 0), twoDigits(text, 3)
	if hour < 0 || hour > lastHour || minute < 0 || minute > 59 || text[2] != ':' {
		return nil, false
	}
	m.Seconds += 3600*hour + 60*minute
	text = text[len("12:30"):]
	second := twoDigits(text, 1)
	if second < 0 || text[0] != ':' {
		return text, true
	}
	m.Seconds += second
	m.HasSeconds = true
	text = text[len(":59"):]
	if len(text) < 2 || text[0] != '.' || !isDigit(text[1]) {
		return text, second <= 59
	}
	for text = text[1:]; len(text) > 0 && isDigit(text[0]) && m.Decimals < Nanos; text = text[1:] {
		m.Decimals++
		m.Nanos += int64(text[0]-'0') * powersOfTen[Nanos-m.Decimals]
	}
	return text, second <= 59
}

// parseOffset reads Z, +01, +0130 or +01:30 as seconds.
func parseOffset(text []byte) (seconds int64, ok bool) {
	hours, minutes := twoDigits(text, 1), int64(-1)
	switch {
	case string(text) == "Z":
		return 0, true
	case len(text) == len("+01"):
		minutes = 0
	case len(text) == len("+0130"), len(text) == len("+01:30") && text[3] == ':':
		minutes = twoDigits(text, len(text)-2)
	}
	seconds = 3600*hours + 60*minutes
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, (text[0] == '+' || text[0] == '-') && hours >= 0 && hours <= 23 && minutes >= 0 && minutes <= 59
}

// Ticks returns the moment in units of that scale, or false if digits or years would be lost.
func (m Moment) Ticks(scale int) (int64, bool) {
	perSecond, nanosPerTick := powersOfTen[scale], powersOfTen[Nanos-scale]
	ticks := m.Seconds*perSecond + m.Nanos/nanosPerTick
	seconds, _ := FloorDivide(ticks, perSecond)
	return ticks, seconds == m.Seconds && m.Nanos%nanosPerTick == 0
}

// days returns the moment as a date, if it is a midnight.
func (m Moment) days() (int32, bool) {
	days, seconds := FloorDivide(m.Seconds, secondsPerDay)
	return int32(days), seconds == 0 && m.Nanos == 0 && m.Zone == 0 && days >= math.MinInt32 && days <= math.MaxInt32
}
