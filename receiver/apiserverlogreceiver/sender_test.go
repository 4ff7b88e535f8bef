package apiserverlogreceiver

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadatatest"
)

var errBusy = errors.New("busy")

func firstRecord(logs plog.Logs) plog.LogRecord {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func (f *fixture) assertNothingDropped() {
	_, err := f.telemetry.GetMetric("otelcol_receiver_apiserver_log_dropped_entries")
	require.ErrorContains(f.t, err, "not found")
	assert.Empty(f.t, f.logged.FilterLevelExact(zap.ErrorLevel).All())
}

func TestByDefaultRetriesBackOffAndNeverGiveUp(t *testing.T) {
	configs := map[string]configretry.BackOffConfig{
		"default config":                    defaultConfig().(*Config).RetryOnFailure,
		"Config literal that leaves it out": {},
	}
	for name, retry := range configs {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.config.RetryOnFailure = retry
				recovery := time.Now().Add(time.Hour)
				var tries []time.Time
				f.write(header + "a\n")
				f.start(func(plog.Logs) error {
					tries = append(tries, time.Now())
					if time.Now().Before(recovery) {
						return errBusy
					}
					return nil
				})
				require.Equal(t, []string{header + "a"}, f.runFor(time.Hour+5*time.Second).Texts())

				for i, want := range []int64{50, 100, 200, 400, 800, 1600, 3200, 5000, 5000} {
					assert.Equal(t, want, tries[i+1].Sub(tries[i]).Milliseconds(), "wait %d", i)
				}
				assert.Equal(t, 1, f.logged.FilterMessageSnippet("retrying until it takes them").Len())
				f.assertNothingDropped()
			})
		})
	}
}

func TestARetryGetsAFreshBatch(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		tries := 0
		f.write(header + "a\n")
		f.start(func(logs plog.Logs) error {
			tries++
			if tries > 2 {
				return nil
			}
			firstRecord(logs).Body().SetStr("changed")
			return errBusy
		})
		assert.Equal(t, []string{header + "a"}, f.runFor(time.Second).Texts())
	})
}

func TestWhatIsGivenUpIsCountedLoggedAndPassed(t *testing.T) {
	cases := map[string]struct {
		refusal     error
		change      func(*configretry.BackOffConfig)
		wantTries   int
		wantMessage string
	}{
		"permanent error": {
			refusal:     consumererror.NewPermanent(errBusy),
			change:      func(*configretry.BackOffConfig) {},
			wantTries:   1,
			wantMessage: "for good",
		},
		"retry disabled": {
			refusal:     errBusy,
			change:      func(retry *configretry.BackOffConfig) { retry.Enabled = false },
			wantTries:   1,
			wantMessage: "dropped",
		},
		"max_elapsed_time": {
			refusal:     errBusy,
			change:      func(retry *configretry.BackOffConfig) { retry.MaxElapsedTime = 10 * time.Second },
			wantTries:   8, // The eighth is after 6.35 s, and the ninth would be after 11.35 s.
			wantMessage: "dropped",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				c.change(&f.config.RetryOnFailure)
				tries := 0
				f.write(header + "bad\n" + header + "in the same batch\n")
				f.start(func(logs plog.Logs) error {
					if firstRecord(logs).Body().Str() != header+"bad" {
						return nil
					}
					tries++
					return c.refusal
				})
				f.poll()
				f.write(header + "good\n")
				assert.Equal(t, []string{header + "good"}, f.runFor(time.Minute).Texts())
				assert.Equal(t, c.wantTries, tries)

				dropped := []metricdata.DataPoint[int64]{{Value: 2}}
				metadatatest.AssertEqualReceiverApiserverLogDroppedEntries(t, f.telemetry, dropped, metricdatatest.IgnoreTimestamp())
				logged := f.logged.FilterLevelExact(zap.ErrorLevel).All()
				require.Len(t, logged, 1)
				assert.Contains(t, logged[0].Message, c.wantMessage)
				assert.Equal(t, int64(2), logged[0].ContextMap()["entries"])
				assert.Contains(t, logged[0].ContextMap()["error"], "busy")
			})
		})
	}
}

func TestAShutdownDuringARetryDropsNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write(header + "a\n")
		f.start(func(plog.Logs) error { return errBusy })
		f.runFor(time.Second)
		require.Equal(t, 1, f.logged.FilterMessageSnippet("retrying").Len())
		require.NoError(t, f.receiver.Shutdown(t.Context()))
		f.assertNothingDropped()
	})
}

func TestABatchThatIsTooLargeIsSplitAndKeepsItsDates(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write(`I1231 23:59:58.000000       1 a.go:1] Trace[1]: "Get" url:/x (31-Dec-2019 23:59:57.000) (total time: 1000ms):` + "\n" + end + "\n" +
			"I0101 00:00:01.000000       1 a.go:1] b\nI0601 00:00:01.000000       1 a.go:1] c\nI1201 00:00:01.000000       1 a.go:1] d\n")
		f.start(func(logs plog.Logs) error {
			if logs.LogRecordCount() > 1 {
				return consumererror.NewPermanent(status.Error(codes.ResourceExhausted, "grpc: received message larger than max (9 vs. 1)"))
			}
			return nil
		})
		f.poll()
		var days []string
		for _, r := range f.parsed().Records {
			days = append(days, r.Time()[:len("2006-01-02")])
		}
		assert.Equal(t, []string{"2019-12-31", "2020-01-01", "2020-06-01", "2020-12-01"}, days)
		f.assertNothingDropped()
	})
}

func TestABackendsLimitIsLearnt(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		const entries = 20_000
		f.write(strings.Repeat(header+strings.Repeat("x", 200)+"\n", entries))
		offered := 0
		f.start(func(logs plog.Logs) error {
			offered += logs.LogRecordCount()
			if logs.LogRecordCount() > 100 {
				return consumererror.NewPermanent(errors.New("request to /v1/logs responded with HTTP Status Code 413"))
			}
			return nil
		})
		assert.Len(t, f.poll().Records, entries)
		assert.Less(t, offered, entries*105/100)
	})
}
