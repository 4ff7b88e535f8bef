package envelope

import "bytes"

const byteOrderMark = "\uFEFF"

// TrimBOM removes UTF-8's byte-order mark.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte(byteOrderMark)) }

// IsUTF16 reports whether a file starts with UTF-16's byte-order mark, or with ASCII in UTF-16.
func IsUTF16(head []byte) bool {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		return true
	}
	const sample = 8
	if len(head) < sample {
		return false
	}
	// Of each character's two bytes, just one is zero: the first if big-endian, and else the second.
	bigEndian := head[0] == 0
	for i := 0; i < sample; i += 2 {
		firstIsZero := head[i] == 0
		secondIsZero := head[i+1] == 0
		if firstIsZero != bigEndian || secondIsZero == bigEndian {
			return false
		}
	}
	return true
}
