package apiserverlogreceiver

import (
	"strings"
	"testing"
	"time"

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

func assertOneBlockAndNoError(t *testing.T, out logtest.Output) {
	severities := map[string]int{}
	for _, r := range out.Records {
		severities[r.SeverityText()]++
	}
	delete(severities, "")
	assert.Equal(t, map[string]int{"INFO": 1}, severities)
}

func TestAPaddedNameForgesNothing(t *testing.T) {
	for name, block := range logtest.PaddedBlocks() {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.write(block)
				f.start(nil)
				f.flush()
				assertOneBlockAndNoError(t, f.parsed())
			})
		})
	}
}

func TestAPauseInALongNameForgesNothing(t *testing.T) {
	lines := strings.Repeat(logtest.ForgedFatal, 600) + "x"
	falseTimes := logtest.BlockNaming("a (07-Apr-2026 00:52:12.000) (total time: 1ms):\n" + lines)
	for _, log := range []string{logtest.BlockNaming("a\n" + lines), logtest.Wrapper{Line: logtest.CRI(16<<10, time.UTC)}.Wrap(falseTimes)} {
		withFixture(t, func(t *testing.T, f *fixture) {
			pause := strings.Index(log, "x,user-agent")
			f.start(nil)
			f.write(log[:pause])
			f.poll()
			f.write(log[pause:])
			f.flush()
			assertOneBlockAndNoError(t, f.parsed())
		})
	}
}
