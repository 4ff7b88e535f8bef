package summary

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"

	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// shortID is what a row keeps of an audit id. The whole id is random, and would be most of a compressed summary.
// Four bytes are enough to find a request's HTTP line, because their times must match too.
type shortID [4]byte

func shorten(auditID string) (short shortID) {
	trace := id.FromAudit(auditID)
	binary.BigEndian.PutUint32(short[:], checksum(trace))
	return short
}

// checksum is CRC-32. It is spelled out because crc32.ChecksumIEEE would move the id to the heap.
func checksum(trace [16]byte) uint32 {
	sum := ^uint32(0)
	for _, b := range trace {
		sum = crc32.IEEETable[byte(sum)^b] ^ (sum >> 8)
	}
	return ^sum
}

// standIn spreads a short id over all the bytes of a trace id, which is never empty.
func (s shortID) standIn() (trace [16]byte) {
	value := uint64(binary.BigEndian.Uint32(s[:])) + 1
	binary.BigEndian.PutUint64(trace[:8], value*0x9e3779b97f4a7c15)
	binary.BigEndian.PutUint64(trace[8:], value*0xc2b2ae3d27d4eb4f)
	return trace
}

// Link lets a request.Joiner join an expanded request to its HTTP line. It replaces a part's audit id and trace id
// with stand-ins that depend only on what a summary keeps of them. Call it once on every part that the Joiner gets,
// expanded or not. The stand-ins name no real trace, and must not be shown.
func Link(part *request.Part) {
	isExpanded := part.Kind == request.AuditEvent && part.TraceID != [16]byte{}
	switch {
	case part.AuditID != "":
		part.TraceID = shorten(part.AuditID).standIn()
	case !isExpanded:
		return
	}
	var digits [2 * len(part.TraceID)]byte
	hex.Encode(digits[:], part.TraceID[:])
	part.AuditID = string(digits[:])
}
