package apiserverincidentsconnector

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// recording is the logs of a real control plane on which a fault was staged.
type recording struct {
	// Start is that of the fault, if there is one.
	Start time.Time `json:"start"`

	name     string
	paths    []string
	files    [][]plog.Logs
	reported []told
}

func readRecording(t testing.TB, folder string) *recording {
	r := &recording{name: nameOf(folder), paths: glob(t, filepath.Join(folder, "*.log*"))}
	require.NoError(t, json.Unmarshal([]byte(logtest.Read(t, filepath.Join(folder, "truth.json"))), r))
	r.read(t)
	return r
}

func (r *recording) read(t testing.TB) {
	for _, path := range r.paths {
		r.files = append(r.files, read(t, path))
	}
	r.reported = toldBy(logtest.Report(t, 0, r.paths...).Incidents)
}

func nameOf(folder string) string {
	return filepath.Base(filepath.Dir(folder)) + "/" + filepath.Base(folder)
}

func glob(t testing.TB, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

// began returns about when the logs begin.
func (r *recording) began() time.Time { return lastTimeOf(slices.Concat(r.files...)[0]) }

func (r *recording) kinds() (kinds []string) {
	for _, incident := range r.reported {
		kinds = append(kinds, incident.Kind)
	}
	return kinds
}

func TestRecordings(t *testing.T) {
	checkRecordings(t, glob(t, logtest.Testdata("incidents/*/*/truth.json")))
}

func TestRecordingsOfTheCorpus(t *testing.T) {
	checkRecordings(t, logtest.Corpus(t, "incidents/*/*/truth.json"))
}

func checkRecordings(t *testing.T, truthFiles []string) {
	for _, path := range truthFiles {
		folder := filepath.Dir(path)
		t.Run(nameOf(folder), func(t *testing.T) {
			r := readRecording(t, folder)
			inBubble(t, "backlog", r.checkBacklog)
			inBubble(t, "twice", r.checkRepeats)
			inBubble(t, "routine requests counted", r.checkCounted)
			inBubble(t, "followed", func(t *testing.T) { r.checkFollowed(t, 300*time.Millisecond) })
			inBubble(t, "replayed at its own speed", func(t *testing.T) { r.checkFollowed(t, 5*time.Hour) })
		})
	}
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// checkBacklog gives the files one after another, with a pause between them. Each comes first, in both directions.
func (r *recording) checkBacklog(t *testing.T) {
	time.Sleep(time.Until(r.began().Add(time.Hour)))
	files := slices.Clone(r.files)
	for range 2 {
		for first := range files {
			r.checkAsBacklog(t, slices.Concat(files[first:], files[:first]))
		}
		slices.Reverse(files)
	}
}

func (r *recording) checkAsBacklog(t *testing.T, files [][]plog.Logs) {
	c := start(t)
	defer c.shutdown()
	for _, file := range files {
		c.consume(file...)
		if len(file) > 0 {
			wait(7 * time.Second)
		}
	}
	wait(7 * time.Second)
	assert.ElementsMatch(t, idsOf(r.reported), idsOf(c.started()))
	wait(time.Minute)
	assert.ElementsMatch(t, r.reported, c.ended())
	assert.Empty(t, c.everOpen())
}

func (r *recording) checkRepeats(t *testing.T) {
	time.Sleep(time.Until(r.began().Add(time.Hour)))
	r.checkAsBacklog(t, slices.Concat(r.files, [][]plog.Logs{interleave(r.files...)}))
}

func (r *recording) checkCounted(t *testing.T) {
	time.Sleep(time.Until(r.began().Add(time.Hour)))
	var counted [][]plog.Logs
	for _, file := range r.files {
		counted = append(counted, countRoutine(t, file))
	}
	require.True(t, hasSummary(slices.Concat(counted...)))
	r.checkAsBacklog(t, counted)
	// An agent can change its mode when it restarts, and then repeat its last entries.
	r.checkAsBacklog(t, slices.Concat(counted, r.files))
}

func (r *recording) checkFollowed(t *testing.T, delay time.Duration) {
	batches := interleave(r.files...)
	time.Sleep(time.Until(r.began().Add(delay - 5*time.Minute)))
	c := start(t)
	c.follow(batches, delay)
	wait(5 * time.Minute)

	started := c.records(attr.EventIncidentStarted)
	require.Len(t, started, len(r.reported)+len(revisedKinds[r.name]))
	for _, first := range started[:len(r.reported)] {
		after := first.ObservedTimestamp().AsTime().Sub(r.Start) - delay
		t.Logf("%s was told %.0f s after the fault began", toldIn(first).Kind, after.Seconds())
		assert.Less(t, after, 30*time.Second)
	}
	var stood []told
	var revised []string
	for i, incident := range c.ended() {
		if c.endings()[i] == "revised" {
			revised = append(revised, incident.Kind)
		} else {
			stood = append(stood, incident)
		}
	}
	assert.Equal(t, revisedKinds[r.name], revised)
	// A log that is being followed has no end.
	var want []told
	for _, incident := range r.reported {
		incident.Summary = strings.Replace(incident.Summary, ", where the log ends", "", 1)
		want = append(want, incident)
	}
	assert.ElementsMatch(t, want, stood)
	assert.ElementsMatch(t, idsOf(c.started()), idsOf(c.ended()))
	assert.ElementsMatch(t, append(r.kinds(), revised...), c.everOpen())
	assert.Empty(t, c.openNow())
}

// revisedKinds has the recordings whose first seconds show another kind than the whole.
var revisedKinds = map[string][]string{
	// Only etcd's next line, after the fault, shows that its log covers that time.
	"v1.37.2/etcd-slow-network": {"etcd.slow"},
}

// These logs have Trace blocks and HTTP lines, in every format.
func TestVerboseLogsGiveTheReportsIncidents(t *testing.T) {
	for _, log := range glob(t, logtest.Testdata("recorded/*.log")) {
		r := &recording{paths: []string{log}}
		if name, isOracle := strings.CutSuffix(log, "oracle.log"); isOracle {
			r.paths = append(r.paths, name+"oracle.audit.jsonl")
		}
		r.read(t)
		inBubble(t, filepath.Base(log), r.checkBacklog)
	}
}

func TestExcerptsGiveTheReportsIncidents(t *testing.T) {
	for _, path := range glob(t, logtest.Testdata("excerpts/*")) {
		r := &recording{paths: []string{path}}
		r.read(t)
		require.NotEmpty(t, r.reported)
		inBubble(t, filepath.Base(path), func(t *testing.T) { r.checkAsBacklog(t, r.files) })
	}
}

// Between the storms the diagnosis forgets, and that must neither revise an old incident nor hide a new one.
func TestStormsThatLieHoursApart(t *testing.T) {
	r := readRecording(t, logtest.Testdata("incidents/v1.33.4/list-storm"))
	batches := interleave(r.files...)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(r.began().Add(-5 * time.Minute)))
		c := start(t)
		for range 3 {
			c.follow(batches, 0)
			c.run(80*time.Minute, 30*time.Second, nil)
			shift(logtest.Gather(batches, nil).Records, 83*time.Minute)
		}
		assert.Equal(t, []string{"calm", "calm", "calm"}, c.endings())
		for _, incident := range c.ended() {
			assert.Equal(t, r.reported[0].Culprits, incident.Culprits)
		}
		assert.Len(t, slices.Compact(idsOf(c.started())), 3)
	})
}
