package follow

// These tests pin what this package needs from fileconsumer beyond its documentation.
// They drive fileconsumer with our settings, but with a callback of their own.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/attrs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// call is the arguments of one call of the callback. The tokens' bytes are not copied.
type call struct {
	tokens     [][]byte
	attributes map[string]any
	offsets    []int64
}

// probe runs a fileconsumer on one log, and records its calls.
type probe struct {
	t           *testing.T
	path        string
	config      Config
	checkpoints storage.Client
	manager     *fileconsumer.Manager
	// respond, if set, is the body of the callback.
	respond func(ctx context.Context, attributes map[string]any) error

	mu    sync.Mutex
	calls []call
}

func withProbe(t *testing.T, test func(*testing.T, *probe)) {
	synctest.Test(t, func(t *testing.T) {
		path, config := newLog(t)
		p := &probe{t: t, path: path, config: config, checkpoints: NewMemoryStorage()}
		defer p.stop()
		test(t, p)
	})
}

func (p *probe) start() {
	manager, err := p.config.newManager(componenttest.NewNopTelemetrySettings(), p.callback)
	require.NoError(p.t, err)
	require.NoError(p.t, manager.Start(p.checkpoints))
	p.manager = manager
}

func (p *probe) stop() {
	if p.manager != nil {
		require.NoError(p.t, p.manager.Stop())
		p.manager = nil
	}
}

func (p *probe) callback(ctx context.Context, tokens [][]byte, attributes map[string]any, _ int64, offsets []int64) error {
	p.mu.Lock()
	p.calls = append(p.calls, call{tokens: slices.Clone(tokens), attributes: maps.Clone(attributes), offsets: slices.Clone(offsets)})
	p.mu.Unlock()
	if p.respond == nil {
		return nil
	}
	return p.respond(ctx, attributes)
}

// poll returns the calls of the next poll.
func (p *probe) poll() []call {
	p.mu.Lock() // The lock also orders the test's changes before the callback's reads.
	p.calls = nil
	p.mu.Unlock()
	poll()
	return p.calls
}

func textOf(calls []call) string {
	var text strings.Builder
	for _, c := range calls {
		text.Write(bytes.Join(c.tokens, nil))
	}
	return text.String()
}

// numberedLines returns distinct lines that fill at least so many bytes.
func numberedLines(first, size int) string {
	var text strings.Builder
	for i := first; text.Len() < size; i++ {
		fmt.Fprintf(&text, "%s%d\n", header, i)
	}
	return text.String()
}

func TestFileconsumerKeepsOurAttributesWithTheFile(t *testing.T) {
	withProbe(t, func(t *testing.T, p *probe) {
		var saved any
		p.respond = func(_ context.Context, attributes map[string]any) error {
			saved = fmt.Sprint(saved, "+")
			attributes[stateKey] = saved
			return nil
		}
		expect := func(after, path string) {
			t.Helper()
			want := saved
			calls := p.poll()
			require.Len(t, calls, 1, "after %s", after)
			assert.Equal(t, want, calls[0].attributes[stateKey],
				"after %s, loadState does not get what fileState.save wrote: the file loses its year, zone and section", after)
			assert.Equal(t, path, calls[0].attributes[attrs.LogFilePath],
				"after %s, the path is not the current one: readChunk checks the wrong file for a copy-truncate", after)
		}
		p.start()
		appendTo(t, p.path, header+"1\n")
		expect("the start", p.path)

		appendTo(t, p.path, header+"2\n")
		expect("a poll", p.path)

		rotated := p.path + ".1"
		require.NoError(t, os.Rename(p.path, rotated))
		appendTo(t, rotated, header+"3\n")
		expect("a rename", rotated)

		p.stop()
		p.start()
		appendTo(t, rotated, header+"4\n")
		expect("a restart", rotated)

		appendTo(t, rotated, header+"5\n")
		compress(t, rotated)
		expect("compression", rotated+".gz")

		saved = nil
		appendTo(t, p.path, header+"6\n")
		expect("a new file took the old name", p.path)
	})
}

func TestFileconsumerMovesTheOffsetWhateverTheCallbackReturns(t *testing.T) {
	for _, returned := range []error{nil, errors.New("refused")} {
		withProbe(t, func(t *testing.T, p *probe) {
			p.respond = func(context.Context, map[string]any) error { return returned }
			p.start()
			appendTo(t, p.path, header+"1\n")
			require.Equal(t, header+"1\n", textOf(p.poll()))
			appendTo(t, p.path, header+"2\n")
			assert.Equal(t, header+"2\n", textOf(p.poll()),
				"the offset stayed after the callback returned %v: readRuns and Handler assume that only a done context keeps it", returned)
		})
	}
}

func TestFileconsumerKeepsTheOffsetIfStopCancelsTheCallback(t *testing.T) {
	// fileconsumer has one path for the call at a file's end, and one for a call that is full.
	for _, size := range []int{1, 120 * entry.RunBytes} {
		withProbe(t, func(t *testing.T, p *probe) {
			p.start()
			appendTo(t, p.path, header+"accepted\n")
			require.NotEmpty(t, p.poll())

			p.respond = func(ctx context.Context, _ map[string]any) error {
				<-ctx.Done() // synctest reports a deadlock if Stop does not cancel this, and abandonRead would hang too.
				return nil
			}
			text := numberedLines(0, size)
			appendTo(t, p.path, text)
			require.NotEmpty(t, p.poll())
			p.stop()

			p.respond = nil
			p.start()
			assert.Equal(t, len(text), len(textOf(p.poll())), //nolint:testifylint // Len would print megabytes.
				"a cancelled call was not read again from its start: a shutdown during a retry, and abandonRead, lose or double entries")
		})
	}
}

func TestFileconsumerGivesTokensThatAreOursToKeep(t *testing.T) {
	withProbe(t, func(t *testing.T, p *probe) {
		// The text fills fileconsumer's buffer many times, and has bytes that decoding or trimming would change.
		first := " \xff\r\n" + numberedLines(0, 120*entry.RunBytes)
		second := numberedLines(1_000_000, 3*entry.RunBytes)
		p.start()
		appendTo(t, p.path, first)
		calls := p.poll()
		appendTo(t, p.path, second)
		calls = append(calls, p.poll()...)
		unchanged := textOf(calls) == first+second
		assert.True(t, unchanged, "tokens are not the file's bytes, or changed after their call: asString must copy, or records are corrupted")
	})
}

func TestFileconsumerGivesTheOffsetsOfBothEndsOfItsTokens(t *testing.T) {
	withProbe(t, func(t *testing.T, p *probe) {
		p.start()
		appendTo(t, p.path, numberedLines(0, 120*entry.RunBytes))
		calls := p.poll()
		require.Greater(t, len(calls), 1, "one call now takes over 5 MB: the tests of a full call need a larger file")
		calls = append(calls, p.poll()...) // This poll finds nothing new.
		appendTo(t, p.path, header+"last\n")
		calls = append(calls, p.poll()...)

		var offset int64
		for _, c := range calls {
			require.NotEmpty(t, c.tokens, "a call without tokens makes chunk.lastRun panic")
			require.Greater(t, len(c.offsets), len(c.tokens), "readRuns panics without an offset after the last token")
			assert.Equal(t, offset, c.offsets[0], "chunk.start is wrong: firstState cannot tell the start of a file")
			for _, token := range c.tokens {
				require.NotEmpty(t, token, "readAfterOverwrite finds an empty run in any file")
				offset += int64(len(token))
			}
			assert.Equal(t, offset, c.offsets[len(c.tokens)], "chunk.end is wrong: lookAhead and readAfterOverwrite read the wrong text")
		}
	})
}

func TestFileconsumerKnowsAFileByItsFirstBytes(t *testing.T) {
	withProbe(t, func(t *testing.T, p *probe) {
		const breaks = "overwritten and digestOf compare other bytes than fileconsumer does, and so miss a copy-truncate"
		start := strings.Repeat("x", fingerprintBytes-1)
		p.start()
		appendTo(t, p.path, start+"a1\n")
		require.NotEmpty(t, p.poll())

		require.NoError(t, os.WriteFile(p.path, []byte(start+"a2\nmore\n"), 0o600))
		assert.Equal(t, "more\n", textOf(p.poll()), "a change after the fingerprint made a new file: %s", breaks)

		require.NoError(t, os.WriteFile(p.path, []byte(start+"b2\nmore\n"), 0o600))
		assert.Equal(t, start+"b2\nmore\n", textOf(p.poll()), "a change in the fingerprint's last byte made no new file: %s", breaks)
	})
}

func TestFileconsumerIgnoresStartAtOnceItHasACheckpoint(t *testing.T) {
	withProbe(t, func(t *testing.T, p *probe) {
		p.config.StartAt = "end"
		appendTo(t, p.path, header+"old\n")
		p.start()
		require.Empty(t, p.poll())
		p.stop()

		appendTo(t, p.path+".1", header+"old\n"+header+"in the copy\n")
		require.NoError(t, os.WriteFile(p.path, []byte(header+"in the new text\n"), 0o600))
		p.start()
		assert.ElementsMatch(t, []string{header + "in the copy\n", header + "in the new text\n"}, slices.Collect(strings.Lines(textOf(p.poll()))),
			"with start_at: end, the restart after a copy-truncate loses entries")
	})
}

func TestFileconsumerFlushesWhatOurSplitFuncHoldsBack(t *testing.T) {
	withProbe(t, func(t *testing.T, p *probe) {
		p.config.FlushPeriod = pollInterval * 3 / 2
		p.start()
		appendTo(t, p.path, header+"half a l")
		require.Empty(t, p.poll(), "the end of a file flushes at once: entries are cut while they are written")
		require.Empty(t, p.poll(), "the flush comes before its period has passed")
		assert.Equal(t, header+"half a l", textOf(p.poll()), "force_flush_period does nothing: a stalled entry never arrives")
	})
}
