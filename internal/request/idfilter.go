package request

import (
	"crypto/sha256"
	"encoding/binary"
)

// A full filter takes about 1 id in 2,000 for one that it holds.
const (
	filterBits   = 1 << 24
	filterIDs    = 1_000_000
	filterHashes = 8
)

// idFilter is a Bloom filter of trace ids. Once full it takes no more, so its error stays bounded.
type idFilter struct {
	words []uint64
	ids   int
}

func (f *idFilter) add(id [16]byte) {
	if f.isFull() {
		return
	}
	if f.words == nil {
		f.words = make([]uint64, filterBits/64)
	}
	isNew := false
	for _, bit := range bitsOf(id) {
		isNew = isNew || !f.isSet(bit)
		f.words[bit/64] |= 1 << (bit % 64)
	}
	if isNew {
		f.ids++
	}
}

func (f *idFilter) isFull() bool { return f.ids == filterIDs }

func (f *idFilter) isSet(bit uint32) bool { return f.words[bit/64]&(1<<(bit%64)) != 0 }

func (f *idFilter) has(id [16]byte) bool {
	if f.words == nil {
		return false
	}
	for _, bit := range bitsOf(id) {
		if !f.isSet(bit) {
			return false
		}
	}
	return true
}

// bitsOf hashes the id, because a client chooses it.
func bitsOf(id [16]byte) (bits [filterHashes]uint32) {
	sum := sha256.Sum256(id[:])
	for i := range bits {
		bits[i] = binary.LittleEndian.Uint32(sum[4*i:]) % filterBits
	}
	return bits
}
