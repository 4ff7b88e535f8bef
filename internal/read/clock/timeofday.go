package clock

import "encoding/binary"

// Every line has one or two times of day, so their digits are read eight at a time, as the bytes of
// a word. The text's first byte is the word's lowest. XOR with '0' turns a digit into its value.
const (
	eachByte = 0x0101010101010101
	// zeros is "00000000".
	zeros = '0' * eachByte
	// colonBytes selects the separators of "00:00:00".
	colonBytes = (0xff << 16) | (0xff << 40)
	// zeroTime is "00:00:00".
	zeroTime = (zeros &^ colonBytes) | ((':' * eachByte) & colonBytes)
)

// lastDecimalNanos[n-1] is what the last of n decimals is worth.
var lastDecimalNanos = [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// TimeOfDay reads all of `00:52:13.503`, with one to nine decimals, as nanoseconds since midnight.
// The second can be a leap second.
func TimeOfDay(s string) (nanos int64, ok bool) {
	const firstDecimal = len("00:52:13.")
	decimals := len(s) - firstDecimal
	if decimals < 1 || decimals > len(lastDecimalNanos) || s[firstDecimal-1] != '.' {
		return 0, false
	}

	// The colons become 0, and each digit its value.
	digits := firstWord(s) ^ zeroTime
	pairs := joinPairs(digits)
	hour := int64(pairs & 0xff)
	minute := int64((pairs >> 24) & 0xff)
	second := int64((pairs >> 48) & 0xff)

	// The last word holds up to eight decimals. The bytes before them are cleared, and count as leading zeros.
	otherBits := 8 * max(8-decimals, 0)
	lastEight := firstWord(s[len(s)-8:]) ^ zeros
	lastEight = (lastEight >> otherBits) << otherBits
	var firstOfNine uint64
	if decimals == 9 {
		firstOfNine = uint64(s[firstDecimal] ^ '0')
	}

	wrongBytes := (digits & colonBytes) | notDigits(digits) | notDigits(lastEight) | notDigits(firstOfNine)
	if wrongBytes != 0 || hour > 23 || minute > 59 || second > 60 {
		return 0, false
	}
	seconds := (hour*60+minute)*60 + second
	fraction := int64(firstOfNine*1e8 + joinEight(lastEight))
	return seconds*1e9 + fraction*lastDecimalNanos[decimals-1], true
}

// firstWord returns the first eight bytes of s.
func firstWord(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// notDigits is 0 if no byte is above 9. Adding 6 carries 10 to 15 into a byte's high half.
func notDigits(word uint64) uint64 { return (word | (word + 6*eachByte)) & (0xf0 * eachByte) }

// joinPairs gives each byte the two-digit number that starts at it.
func joinPairs(digits uint64) uint64 { return digits*10 + (digits >> 8) }

// joinEight returns the number that eight digits spell, by joining them in twos, then fours, then all.
func joinEight(digits uint64) uint64 {
	twos := joinPairs(digits) & 0x00ff00ff00ff00ff
	fours := (twos*100 + (twos >> 16)) & 0x0000ffff0000ffff
	return (fours*10000 + (fours >> 32)) & 0xffffffff
}
