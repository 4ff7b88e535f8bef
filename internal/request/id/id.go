// Package id derives trace and span ids from the text of entries.
//
// The derivation is a public contract: any collector, of any version, must give
// an entry the same ids. White space is left out because wrappers change it.
package id

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// loggedAuditID is how much of an audit id the log keeps. Audit events keep it all.
const loggedAuditID = 64

// Digest identifies one entry.
type Digest [sha256.Size]byte

// Of hashes the parts that identify an entry.
func Of(parts ...string) Digest {
	buffer := make([]byte, 0, 2048)
	for _, part := range parts {
		n := len(buffer)
		buffer = append(buffer, part...)
		for _, c := range buffer[n:] {
			// Writing before the test leaves the loop with no branch to mispredict.
			if buffer[n] = c; c > ' ' {
				n++
			}
		}
		buffer = append(buffer[:n], 0)
	}
	return sha256.Sum256(buffer)
}

// Trace returns the trace id of an entry that has no audit id.
func (d Digest) Trace() [16]byte { return [16]byte(d[:16]) }

// Span returns the id of the entry's root span.
func (d Digest) Span() [8]byte { return Below([8]byte(d[16:24]), 0) }

// Below returns the id of the nth span of a tree, where 0 is its root.
func Below(root [8]byte, n int) (span [8]byte) {
	// An odd multiplier gives each n its own id.
	value := binary.BigEndian.Uint64(root[:]) + uint64(n)*0x9e3779b97f4a7c15
	binary.BigEndian.PutUint64(span[:], max(value, 1))
	return span
}

// FromAudit returns the trace id of everything that carries an audit id.
func FromAudit(auditID string) [16]byte {
	if trace, ok := parseUUID(auditID); ok && trace != [16]byte{} {
		return trace
	}
	// The cut can fall inside a character, which reaches us as U+FFFD.
	kept := strings.ToValidUTF8(auditID[:min(len(auditID), loggedAuditID)], "")
	return Of("audit", strings.TrimRight(kept, "\uFFFD")).Trace()
}

// RequestSpan returns the span id that a request has when its blocks name it as their parent.
func RequestSpan(trace [16]byte) [8]byte {
	return Of("request", hex.EncodeToString(trace[:])).Span()
}

func parseUUID(s string) (uuid [16]byte, ok bool) {
	var digits [32]byte
	switch {
	case len(s) == 32:
		copy(digits[:], s)
	case IsUUID(s):
		n := 0
		for _, group := range [...]string{s[:8], s[9:13], s[14:18], s[19:23], s[24:]} {
			n += copy(digits[n:], group)
		}
	default:
		return uuid, false
	}
	_, err := hex.Decode(uuid[:], digits[:])
	return uuid, err == nil
}

// IsUUID reports whether s has a UUID's length and dashes.
func IsUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
}
