package clock

import "encoding/binary"

// Every line has one or two clocks, so their digits are read eight at a time.
const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
	// midnight is "00:00:00", and colons picks its separators.
	midnight = zeros&^colons | ':'*eachByte&colons
	colons   = 0xff<<16 | 0xff<<40
)

var placeValues = [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// TimeOfDay reads all of `00:52:13.503`, with one to nine decimals, as nanoseconds since midnight.
// The second can be a leap second.
func TimeOfDay(s string) (nanos int64, ok bool) {
	const whole = len("00:52:13.")
	decimals := len(s) - whole
	if decimals < 1 || decimals > len(placeValues) || s[whole-1] != '.' {
		return 0, false
	}
	clock := load(s) ^ midnight
	pairs := clock*10 + clock>>8
	hour, minute, second := int64(pairs&0xff), int64(pairs>>24&0xff), int64(pairs>>48&0xff)

	// The last eight bytes, less those before the point.
	before := 8 * max(8-decimals, 0)
	fraction := (load(s[len(s)-8:]) ^ zeros) >> before << before
	var ninth uint64
	if decimals == 9 {
		ninth = uint64(s[whole] ^ '0')
	}
	if clock&colons != 0 || notDigits(clock)|notDigits(fraction)|notDigits(ninth) != 0 || hour > 23 || minute > 59 || second > 60 {
		return 0, false
	}
	fraction = (fraction*10 + fraction>>8) & 0x00ff00ff00ff00ff
	fraction = (fraction*100 + fraction>>16) & 0x0000ffff0000ffff
	fraction = (fraction*10000 + fraction>>32) & 0xffffffff
	return ((hour*60+minute)*60+second)*1e9 + int64(ninth*1e8+fraction)*placeValues[decimals-1], true
}

func load(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// notDigits is 0 if no byte is above 9.
func notDigits(bytes uint64) uint64 { return (bytes | (bytes + 6*eachByte)) & (0xf0 * eachByte) }
