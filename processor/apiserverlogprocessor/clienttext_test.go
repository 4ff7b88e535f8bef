package apiserverlogprocessor

import (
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
