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
)

// The limits' values.
const (
	EntryBytes = 1 << 20
	BlockLines = 10_000
	BlockDepth = 64
	// JSONDepth stays under the 100 nested messages that protobuf readers
	// accept: each level of a value costs three.
	JSONDepth = 30
	// Pairs also bounds a JSON object's members. Filling a pdata map is quadratic.
	Pairs = 1024
	// JSONValues bounds the typed values of one record, each of which is far larger than its text.
	JSONValues  = 50_000
	OpenEntries = 1024
	Sources     = 10_000
	// BatchEntries and InflatedBytes bound what the bodies of one batch from another shipper may unfold into.
	BatchEntries  = 200_000
	InflatedBytes = 32 << 20
	HeldBytes     = 32 << 20
)

// Known returns the limit that a record names, or None: text from elsewhere must not become a metric's label.
func Known(name string) Name {
	switch n := Name(name); n {
	case EntrySize, BlockLength, BlockNest, JSONShape, PairCount, OpenCount, SourceCount, HeldSize, BatchSize:
		return n
	}
	return None
}
