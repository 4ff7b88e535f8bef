package entry

// A batch is handed on once it reaches either size. That keeps it in the
// processor's cache, and far below what gRPC accepts.
const (
	batchEntries = 512
	batchBytes   = 128 << 10
)

// Batch collects what a Framer emits.
type Batch struct {
	Entries []Entry
	bytes   int
}

// Add copies an entry into the batch.
func (b *Batch) Add(e *Entry) {
	b.Entries = append(b.Entries, *e)
	b.bytes += len(e.Text)
}

// Full reports whether the batch is large enough to hand on.
func (b *Batch) Full() bool { return len(b.Entries) >= batchEntries || b.bytes >= batchBytes }

// Reset empties the batch and keeps its room.
func (b *Batch) Reset() {
	clear(b.Entries)
	b.Entries, b.bytes = b.Entries[:0], 0
}
