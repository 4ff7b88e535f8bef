package apiserverlogprocessor

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestANameThatImitatesEntriesWaitsForItsBlocksEnd(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("client-text/name-imitates-entries.log"))
	f := start(t, Config{})
	for line := range strings.Lines(log) {
		f.send(batch(nil, strings.TrimSuffix(line, "\n")))
	}
	out := f.finish()
	assert.Len(t, out.Records, 1)
	assert.Equal(t, logtest.Convert(t, log).SpanLines(), out.SpanLines())
}

func TestAPaddedNameForgesNothing(t *testing.T) {
	for name, block := range logtest.PaddedBlocks() {
		if strings.HasPrefix(name, "many short lines") {
			continue // A record for each would take long, and the command's test has them.
		}
		f := start(t, Config{})
		for lines := range slices.Chunk(strings.Split(strings.TrimSpace(block), "\n"), 2000) {
			f.send(batch(nil, lines...))
		}
		out := f.finish()
		assert.Zero(t, strings.Count(f.sent(), "FATAL"), name)
		assert.Len(t, out.Spans, 2, name)
	}
}
