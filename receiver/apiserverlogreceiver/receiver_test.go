package apiserverlogreceiver

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadatatest"
)

func TestABlockIsHandedOnWholeAtItsEnd(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		const cri = "2019-04-07T00:52:13.6Z stderr "
		f.config.Resource = map[string]string{"k8s.node.name": "n1", "unset": ""}
		f.write(cri + "F " + header + "first\n" + cri + "P " + opening[:50] + "\n")
		f.start(nil)
		require.Equal(t, []string{header + "first"}, f.poll().Texts())

		f.write(cri + "F " + opening[50:] + "\n")
		require.Equal(t, []string{header + "first"}, f.runFor(f.config.ForceFlushPeriod/2).Texts())

		f.write(cri + "F " + end + "\n")
		out := f.poll()
		require.Equal(t, []string{header + "first", opening + "\n" + end}, out.Texts())
		assert.Equal(t, "2019-04-07T00:52:13.6Z", out.Records[1].Time())
		assert.Equal(t, logtest.Attributes{"log.file.path": f.path, "k8s.node.name": "n1"}, out.Records[1].Resource.AsRaw())
		assert.Equal(t, record.StageEntry, record.Stage(f.sink.AllLogs()[0].ResourceLogs().At(0).ScopeLogs().At(0)))
	})
}

func TestAStalledEntryArrivesAsMarkedPieces(t *testing.T) {
	cases := map[string][]string{
		"block": {opening + "\n", end + "\n"},
		"line":  {header + "half a l", "ine\n"},
	}
	for name, pieces := range cases {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.write(header + "first\n")
				f.start(nil)
				f.poll()
				f.write(pieces[0])
				f.flush()
				f.write(pieces[1])
				records := f.flush().Records
				require.Len(t, records, 3)
				for i, r := range records[1:] {
					assert.Equal(t, strings.TrimSpace(pieces[i]), r.Text())
					assert.Equal(t, "true", logtest.Get(r.Attributes(), "apiserver.log.incomplete"))
				}
				want := []metricdata.DataPoint[int64]{{Value: 2}}
				metadatatest.AssertEqualReceiverApiserverLogPieces(t, f.telemetry, want, metricdatatest.IgnoreTimestamp())
			})
		})
	}
}

func TestItGivesWhatTheCommandGives(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("recorded/v1.25.3-text-v3.log"))
	forms := map[string]string{
		"flattened":        strings.ReplaceAll(log, "\n", " "),
		"no final newline": "\uFEFF" + strings.TrimSpace(log),
	}
	for _, wrapper := range logtest.Wrappers {
		forms[wrapper.Name] = wrapper.Wrap(log)
	}
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := logtest.Convert(t, text)
			withFixture(t, func(t *testing.T, f *fixture) {
				f.write(text)
				f.start(nil)
				f.flush()
				assert.Equal(t, want.RecordLines(), f.parsed().RecordLines())
			})
		})
	}
}

func TestWhatAFileHasShownLastsFromPollToPoll(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("==> kubelet <==\n" + header + "before the block\n" + opening + "\n")
		f.start(nil)
		require.Len(t, f.poll().Records, 2)
		f.write(end + "\n")
		require.Len(t, f.poll().Records, 3)

		require.NoError(t, os.Rename(f.path, f.path+".1"))
		f.path += ".1"
		f.write(header + "after a rename\n")
		require.Len(t, f.poll().Records, 4)
		for _, r := range f.parsed().Records[1:] {
			assert.Equal(t, "2019-04-07T00:52:13.5031Z", r.Time())
			assert.Equal(t, "kubelet", logtest.Get(r.Resource, "service.name"))
		}
	})
}

func TestCopyTruncateWhileThePipelineBlocksLosesNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		const perFile = 20_000 // That takes several reads.
		written := make([]string, 2*perFile)
		for i := range written {
			written[i] = fmt.Sprint(header, i)
		}
		oldText := strings.Join(written[:perFile], "\n") + "\n"
		newText := strings.Join(written[perFile:], "\n") + "\n"
		copyTruncate := sync.OnceFunc(func() {
			assert.NoError(t, os.WriteFile(f.path+".1", []byte(oldText), 0o600))
			assert.NoError(t, os.WriteFile(f.path, []byte(newText), 0o600))
		})

		f.write(oldText)
		f.start(func(plog.Logs) error {
			copyTruncate()
			return nil
		})
		arrived := f.runFor(time.Minute).Texts()
		assert.Empty(t, firstNotIn(written, arrived), "these entries were lost")
		assert.Empty(t, firstNotIn(arrived, written), "these entries were never written")
	})
}

// firstNotIn returns the first few texts that are not among the others.
func firstNotIn(texts, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, text := range others {
		known[text] = true
	}
	rest := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return known[text] })
	return rest[:min(len(rest), 3)]
}

func TestUTF16IsNamedAndPassedOn(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("\xff\xfeI\x000\x00\n")
		f.start(nil)
		assert.Equal(t, []string{"\uFFFDI\x000\x00"}, f.poll().Texts())
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("UTF-16").Len())
	})
}
