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
	const (
		highBits = 0x8080808080808080
		// Adding an overflow to the difference from a template sets the high bit of each wrong byte.
		dateTemplate, dateOverflow   = 0x2d30302d30303030, 0x7f76767f76767676 // 0000-00-
		clockTemplate, clockOverflow = 0x30303a30303a3030, 0x76767f76767f7676 // 00:00:00
	)
	data = data[:cap(data)]
	clockMask := ^uint64(0)
	if size == MinutesSize {
		clockMask >>= 8 * len(":00")
	}
	for i, span := range spans {
		if span.End-span.Begin != size {
			return i
		}
		text := (*[10]byte)(data[span.Begin:])
		date := binary.LittleEndian.Uint64(text[:]) ^ dateTemplate
		pairs := 10*date + date>>8
		year, month := 100*(pairs&0xff)+pairs>>16&0xff-firstPlainYear, pairs>>40&0xff-1
		ones := text[9] ^ '0'
		if (date+dateOverflow|date)&highBits != 0 || year >= plainYears || month >= 12 || ones > 9 {
			return i
		}
		start := monthStarts[12*year+month]
		day := 10*uint32(text[8]^'0') + uint32(ones) - 1
		if day >= uint32(monthStarts[12*year+month+1]-start) {
			return i
		}
		moment := int64(start) + int64(day)
		if size != DateSize {
			clock := (binary.LittleEndian.Uint64(data[span.Begin+DateSize+1:]) ^ clockTemplate) & clockMask
			pairs := 10*clock + clock>>8
			hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
			if (clock+clockOverflow|clock)&highBits != 0 || data[span.Begin+DateSize] != separator || hour > 23 || minute > 59 || second > 59 {
				return i
			}
			moment = (moment*secondsPerDay + int64(3600*hour+60*minute+second)) * 1e6
		}
		if out != nil {
			out[i] = moment
		}
	}
	return len(spans)
}
