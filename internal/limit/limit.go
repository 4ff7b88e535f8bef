// Package limit holds the bounds that keep any input cheap to read.
// docs/limits.md says what happens past each.
package limit

// Name identifies a limit on a record and in telemetry.
type Name string

// The limits that input can reach.
const (
	None        Name = ""
	EntrySize   Name = "entry_size"
	BlockLength Name = "block_lines"
	BlockNest   Name = "block_depth"
	JSONShape   Name = "json_shape"
	PairCount   Name = "pairs"
	OpenCount   Name = "open_entries"
	SourceCount Name = "sources"
	HeldSize    Name = "held_bytes"
	BatchSize   Name = "batch_size"
	// AuditObjects says that bytes were withheld, because they may be part of an audit event's objects.
	AuditObjects Name = "audit_objects"
)

// The limits' values.
const (
	// EntryBytes bounds the size of one entry.
	EntryBytes = 1 << 20
	// BlockLines bounds the lines of one trace block.
	BlockLines = 10_000
	// BlockDepth bounds how deeply the traces of a block nest.
	BlockDepth = 64
	// JSONDepth bounds how deeply a JSON value nests. Protobuf readers accept
	// 100 nested messages, and each level of a value takes three.
	JSONDepth = 30
	// Pairs bounds the pairs of an entry and the members of a JSON object,
	// because filling a pdata map takes quadratic time.
	Pairs = 1024
	// JSONValues bounds the typed values of one record, each of which takes far more memory than its text.
	JSONValues = 50_000
	// OpenEntries bounds the unfinished entries of one file or source.
	OpenEntries = 1024
	// Sources bounds the sources for which the processor holds something.
	Sources = 10_000
	// BatchEntries bounds the entries that the multi-line bodies of one batch are split into.
	BatchEntries = 200_000
	// InflatedBytes bounds the size to which the gzip bodies of one batch are decompressed.
	InflatedBytes = 32 << 20
	// HeldBytes bounds the text that the processor holds between batches.
	HeldBytes = 32 << 20
)

// Known returns the limit of that name, or None if there is none. A record from
// elsewhere can carry any name, and such text must not become a metric's label.
func Known(name string) Name {
	switch Name(name) {
	case EntrySize, BlockLength, BlockNest, JSONShape, PairCount, OpenCount, SourceCount, HeldSize, BatchSize, AuditObjects:
		return Name(name)
	}
	return None
}
