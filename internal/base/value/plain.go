package value

import (
	"encoding/binary"

	"example.com/strata/internal/base/number"
)

// The sizes of the commonest forms of a moment.
const (
	DateSize    = uint32(len("2024-01-31"))
	MinutesSize = uint32(len("2024-01-31 12:30"))
	SecondsSize = uint32(len("2024-01-31 12:30:59"))
)

const firstPlainYear, plainYears = 1900, 200

// monthStarts has the first day of each month of the plain years, and of the month after.
var monthStarts = func() (days [12*plainYears + 1]int32) {
	for i := range days {
		days[i] = int32(firstDayOf(int64(firstPlainYear+i/12), int64(i%12+1)))
	}
	return days
}()

// ReadPlainMoments is the quick twin of [ParseMoment] for the years 1900 to 2099. It returns how many
// cells, from the first, are moments of one of the sizes above, with that separator before the time.
// Unless out is nil, it gets their days, or their microseconds if they have a time. Data needs 8 bytes
// of capacity beyond every span.
func ReadPlainMoments(data []byte, spans []number.Span, size uint32, separator byte, out []int64) int {
	data = data[:cap(data)]
	// These words cover a cell, and may overlap.
	middle, last := min(8, size-8), size-8
	var a, b, c uint64
	var moment int64
	for i, span := range spans {
		if span.End-span.Begin != size {
			return i
		}
		text := data[span.Begin:]
		x, y, z := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[middle:]), binary.LittleEndian.Uint64(text[last:])
		// Rows mostly come in the order of time, and then neighbours are often equal.
		if (x^a)|(y^b)|(z^c) != 0 || i == 0 {
			var ok bool
			if moment, ok = readPlainMoment(text, size, separator); !ok {
				return i
			}
			a, b, c = x, y, z
		}
		if out != nil {
			out[i] = moment
		}
	}
	return len(spans)
}

func readPlainMoment(text []byte, size uint32, separator byte) (int64, bool) {
	const (
		highBits = 0x8080808080808080
		// Adding an overflow to the difference from a template sets the high bit of each wrong byte.
		dateTemplate, dateOverflow   = 0x2d30302d30303030, 0x7f76767f76767676 // 0000-00-
		clockTemplate, clockOverflow = 0x30303a30303a3030, 0x76767f76767f7676 // 00:00:00
	)
	tens, ones := text[8]^'0', text[9]^'0'
	date := binary.LittleEndian.Uint64(text) ^ dateTemplate
	pairs := 10*date + date>>8
	year, month := 100*(pairs&0xff)+pairs>>16&0xff-firstPlainYear, pairs>>40&0xff-1
	if (date+dateOverflow|date)&highBits != 0 || year >= plainYears || month >= 12 || ones > 9 {
		return 0, false
	}
	start, day := monthStarts[12*year+month], 10*uint32(tens)+uint32(ones)-1
	days, isDay := int64(start)+int64(day), day < uint32(monthStarts[12*year+month+1]-start)
	if size == DateSize {
		return days, isDay
	}
	clock := binary.LittleEndian.Uint64(text[DateSize+1:]) ^ clockTemplate
	if size == MinutesSize {
		clock &= 1<<(8*len("00:00")) - 1
	}
	pairs = 10*clock + clock>>8
	hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
	isTime := (clock+clockOverflow|clock)&highBits == 0 && text[DateSize] == separator && hour <= 23 && minute <= 59 && second <= 59
	return (days*secondsPerDay + int64(3600*hour+60*minute+second)) * 1e6, isDay && isTime
}
