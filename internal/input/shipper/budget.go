package shipper

import (
	"io"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const (
	// longText is the length past which one line may hold many entries, as a flattened log or an export does.
	longText = 1024
	// bracesPerEntry is about how many JSON objects an export has for each entry.
	bracesPerEntry = 4
	// attributesPerEntry is how many copied attributes count as one more entry.
	attributesPerEntry = 16
	// smallCost is the most that is paid without a closer look at the text.
	smallCost = 8
)

// Budget is what the records of one batch may still expand into. A small body can hold a great many entries.
type Budget struct {
	entries       int
	inflatedBytes int
}

// NewBudget returns the budget of one batch.
func NewBudget() Budget {
	return Budget{entries: limit.BatchEntries, inflatedBytes: limit.InflatedBytes}
}

// spendEntries pays for the entries that a text may hold, each of which gets a copy of
// its record's attributes. It spends nothing if the budget does not cover them all.
func (b *Budget) spendEntries(text string, attributeCount int) (affordable bool) {
	cost := estimateExtraEntries(text) * (1 + attributeCount/attributesPerEntry)
	if cost <= 1 {
		// A single line is free, with or without its line break.
		return true
	}
	// The brackets of an audit event's objects are no entries. Telling that takes a pass over the text.
	if (cost > smallCost || cost > b.entries) && isOneAuditEvent(text) {
		return true
	}
	if cost > b.entries {
		return false
	}
	b.entries -= cost
	return true
}

// isOneAuditEvent reports whether text is one line that holds one event, after any prefix of a container runtime.
func isOneAuditEvent(text string) bool {
	line := envelope.Line{Text: strings.TrimSpace(text)}
	line.Unwrap()
	if !audit.Starts(line.Text) || strings.Contains(line.Text, "\n") {
		return false
	}
	length, _ := jsontext.Span(line.Text)
	return length < 0 || length == len(line.Text)
}

// estimateExtraEntries returns about how many entries a text can hold after its first.
func estimateExtraEntries(text string) int {
	lineBreaks := strings.Count(text, "\n")
	if len(text) <= longText {
		return lineBreaks
	}
	klogHeaders := strings.Count(text, "] ")
	exportedEntries := strings.Count(text, "{") / bracesPerEntry
	return max(lineBreaks, klogHeaders+exportedEntries)
}

// inflate reads from a decompressor as far as the budget allows, and pays for what it read.
func (b *Budget) inflate(decompressor io.Reader) (text string, affordable bool, err error) {
	var inflated strings.Builder
	// The extra byte tells a body that just fits from one that does not.
	_, err = io.Copy(&inflated, io.LimitReader(decompressor, int64(b.inflatedBytes)+1))
	if inflated.Len() > b.inflatedBytes {
		b.inflatedBytes = 0
		return "", false, err
	}
	b.inflatedBytes -= inflated.Len()
	return inflated.String(), true, err
}
