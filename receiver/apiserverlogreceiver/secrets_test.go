package apiserverlogreceiver

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// recordsOf returns all that the records hold, and how many are of a finished request.
func recordsOf(out logtest.Output) (text string, finished int) {
	for _, r := range out.Records {
		text += fmt.Sprintln(r.Body().AsString(), r.Attributes().AsRaw())
	}
	return text, strings.Count(text, "apiserver.duration")
}

// pausedWrites lists events as the pieces between which their writer pauses.
func pausedWrites() map[string][]string {
	medium := logtest.SecretEvent(80_000) + "\n"
	large := logtest.SecretEvent(4<<20) + "\n"
	fragments := logtest.Fragments(logtest.SecretEvent(80_000))
	joined := strings.Join(fragments, "")
	return map[string][]string{
		"no pause":             {medium},
		"a large event":        {large},
		"large fragments":      {strings.Join(logtest.Fragments(strings.TrimSpace(large)), "")},
		"before the id":        {medium[:12], medium[12:]},
		"in the URI":           {medium[:175], medium[175:]},
		"twice in the objects": {medium[:10_000], medium[10_000:15_000], medium[15_000:]},
		"in a large event":     {large[:2<<20], large[2<<20:]},
		"between fragments":    {fragments[0], fragments[1], strings.Join(fragments[2:], "")},
		"in a fragment":        {joined[:20_000], joined[20_000:]},
		"in the last fragment": {joined[:75_000], joined[75_000:]},
	}
}

func TestAWritersPauseLeaksNoSecretAndLosesNoRequest(t *testing.T) {
	for name, writes := range pausedWrites() {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.start(nil)
				for _, text := range writes {
					f.write(text)
					f.flush()
				}
				text, finished := recordsOf(f.parsed())
				logtest.AssertNoSecret(t, text)
				assert.Equal(t, 1, finished)
			})
		})
	}
}

func TestAPauseInsideAWrapperLeaksNoSecret(t *testing.T) {
	fragments := logtest.Fragments(logtest.SecretEvent(80_000))
	withFixture(t, func(t *testing.T, f *fixture) {
		f.start(nil)
		f.write(fragments[0] + fragments[1][:12])
		f.flush()
		f.write(fragments[1][12:] + strings.Join(fragments[2:], ""))
		f.flush()
		text, _ := recordsOf(f.parsed())
		logtest.AssertNoSecret(t, text)
		assert.Contains(t, text, logtest.SecretAuditID)
	})
}

func TestARotationBetweenFragmentsLeaksNoSecret(t *testing.T) {
	for _, size := range []int{80_000, 5 << 20} {
		fragments := logtest.Fragments(logtest.SecretEvent(size))
		withFixture(t, func(t *testing.T, f *fixture) {
			f.start(nil)
			f.write(fragments[0])
			f.poll()
			require.NoError(t, os.Rename(f.path, f.path+".1"))
			f.write(strings.Join(fragments[1:], ""))
			f.flush()
			text, _ := recordsOf(f.parsed())
			logtest.AssertNoSecret(t, text)
			assert.Contains(t, text, logtest.SecretAuditID)
			assert.Contains(t, text, "bytes withheld")
		})
	}
}

func TestOmittedObjectsNeverLeaveTheReceiver(t *testing.T) {
	for name, writes := range pausedWrites() {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.config.OmitAuditObjects = true
				f.start(nil)
				for _, text := range writes {
					f.write(text)
					f.flush()
				}
				f.write("E" + header[1:] + "Impacted events:\n&Event{RequestObject:" + logtest.Secret + "}\n")
				unparsed, _ := recordsOf(f.flush())
				logtest.AssertNoSecret(t, unparsed)
				assert.Contains(t, unparsed, "Impacted events:")
				_, finished := recordsOf(f.parsed())
				assert.Equal(t, 1, finished)
			})
		})
	}
}

func TestObjectsReachTheProcessorByDefault(t *testing.T) {
	event := logtest.SecretEvent(400)
	withFixture(t, func(t *testing.T, f *fixture) {
		f.start(nil)
		f.write(event + "\n")
		assert.Equal(t, []string{event}, f.flush().Texts())
	})
}

// assertNoSecretLeaves reads a log with and without omit_audit_objects, and checks that a request of it is found.
func assertNoSecretLeaves(t *testing.T, log string) {
	for _, omit := range []bool{false, true} {
		withFixture(t, func(t *testing.T, f *fixture) {
			f.config.OmitAuditObjects = omit
			f.start(nil)
			f.write(log + "\n")
			unparsed, _ := recordsOf(f.flush())
			if omit {
				logtest.AssertNoSecret(t, unparsed)
			}
			text, finished := recordsOf(f.parsed())
			logtest.AssertNoSecret(t, text)
			assert.Contains(t, text, logtest.SecretAuditID)
			assert.Positive(t, finished)
		})
	}
}

func TestNoSpliceOfTwoEventsLeaksASecret(t *testing.T) {
	lines := append(logtest.SplicedEvents("", 199), logtest.SplicedEvents("\x00\x00\x00", 199)...)
	assertNoSecretLeaves(t, strings.Join(lines, "\n"+header+"a\n"))
}

func TestValuesThatAnEventRepeatsAreMasked(t *testing.T) {
	for name, event := range logtest.QuotingEvents() {
		t.Run(name, func(t *testing.T) { assertNoSecretLeaves(t, event) })
	}
}

func TestAnEventThatSharesItsLineIsRead(t *testing.T) {
	for name, line := range logtest.AppendedEvents() {
		t.Run(name, func(t *testing.T) { assertNoSecretLeaves(t, line) })
	}
}
