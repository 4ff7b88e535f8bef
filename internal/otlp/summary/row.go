package summary

import (
	"encoding/binary"
	"net/http"
	"time"
)

// rowsVersion is the first byte of attr.SummaryRows. Rows wait in queues and pass between
// collectors of different versions, so another layout needs another number.
const rowsVersion = 1

// The bits of a row's first byte.
const (
	flagUnfinished = 1 << iota
	flagListsAll
	flagStatus
	flagSender
	flagNanoseconds
)

// row is what a summary keeps of one event. It is packed as:
//
//	flags    one byte
//	step     a signed varint, in microseconds unless flagNanoseconds is set
//	length   a varint in the same unit; this and the rest are absent with flagUnfinished
//	id       four bytes
//	status   a varint, with flagStatus; it is 200 otherwise
//	sender   a varint, with flagSender
type row struct {
	// step is the time since the event of the row before. The first row's counts from the record's timestamp.
	step     time.Duration
	finished bool
	length   time.Duration
	id       shortID
	status   int
	listsAll bool
	// sender is a position in attr.SummarySenders that counts from 1, or 0.
	sender int
}

func (r *row) flags() (flags byte) {
	if r.step%time.Microsecond != 0 || r.length%time.Microsecond != 0 {
		flags |= flagNanoseconds
	}
	if !r.finished {
		return flags | flagUnfinished
	}
	if r.listsAll {
		flags |= flagListsAll
	}
	if r.status != http.StatusOK {
		flags |= flagStatus
	}
	if r.sender != 0 {
		flags |= flagSender
	}
	return flags
}

func unitOf(flags byte) time.Duration {
	if flags&flagNanoseconds != 0 {
		return time.Nanosecond
	}
	return time.Microsecond
}

func (r *row) appendTo(packed []byte) []byte {
	flags := r.flags()
	packed = append(packed, flags)
	packed = binary.AppendVarint(packed, int64(r.step/unitOf(flags)))
	if !r.finished {
		return packed
	}
	packed = binary.AppendUvarint(packed, uint64(r.length/unitOf(flags)))
	packed = append(packed, r.id[:]...)
	if flags&flagStatus != 0 {
		packed = binary.AppendUvarint(packed, uint64(r.status))
	}
	if flags&flagSender != 0 {
		packed = binary.AppendUvarint(packed, uint64(r.sender))
	}
	return packed
}

// rowReader unpacks rows. Once it has met damage, it reads no more.
type rowReader struct {
	rest    []byte
	damaged bool
}

// next reports whether there was another whole row.
func (p *rowReader) next(r *row) bool {
	if len(p.rest) == 0 || p.damaged {
		return false
	}
	flags := p.rest[0]
	p.rest = p.rest[1:]
	step, size := binary.Varint(p.rest)
	p.skip(size)
	*r = row{step: time.Duration(step) * unitOf(flags)}
	if flags&flagUnfinished != 0 {
		return !p.damaged
	}

	r.finished = true
	r.listsAll = flags&flagListsAll != 0
	r.length = time.Duration(p.number()) * unitOf(flags)
	copy(r.id[:], p.rest)
	p.skip(len(r.id))
	r.status = http.StatusOK
	if flags&flagStatus != 0 {
		r.status = int(p.number())
	}
	if flags&flagSender != 0 {
		r.sender = int(p.number())
	}
	return !p.damaged && r.length >= 0
}

func (p *rowReader) number() uint64 {
	value, size := binary.Uvarint(p.rest)
	p.skip(size)
	return value
}

func (p *rowReader) skip(size int) {
	if size <= 0 || size > len(p.rest) {
		p.damaged = true
		return
	}
	p.rest = p.rest[size:]
}
