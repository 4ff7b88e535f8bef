package apiserverlogreceiver

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestANameThatImitatesEntriesWaitsForItsBlocksEnd(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("client-text/name-imitates-entries.log"))
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write(header + "first\n")
		f.start(nil)
		f.poll()
		for line := range strings.Lines(log) {
			f.write(line)
			f.poll()
		}
		assert.Equal(t, []string{header + "first", strings.TrimSpace(log)}, f.flush().Texts())
	})
}
