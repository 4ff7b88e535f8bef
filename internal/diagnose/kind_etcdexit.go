package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// etcdExit finds etcd's fatal errors and crashes:
//
//	{"level":"fatal","msg":"failed to save Raft hard state and entries","error":"write 0.wal: no space left on device"}
//
// An exit becomes the reason of the failed connections that began with it, or else a finding of its own.
type etcdExit struct {
	ignoresAll
	etcdLog *etcdLog
}

func (k *etcdExit) find(a *analysis) (findings []*finding) {
	for _, e := range k.etcdLog.exits.episodes() {
		what := "etcd exited"
		if e.count() > 1 {
			what += " " + words.Plural(e.count(), "time")
		}
		message := strings.Join(strings.Fields(e.example.text), " ")
		what += ": " + strings.TrimRight(clip.Ends(message, quoteBytes), ".")

		f := failedDialsAfter(a, e)
		if f != nil {
			f.what += "; " + what
			f.Include(e.Start)
		} else {
			f = newFinding(kindEtcdUnreachable, 8, e)
			f.what = what
			for _, server := range e.labels.Counts(3) {
				f.blame(etcdCulprit, k.etcdLog.members.nameOf(server.Name))
			}
			findings = append(findings, f)
		}
		f.quote(e, "exit")
		f.nextStep = exitNextStep(message)
		markAsCauseOfElections(a, f)
	}
	return findings
}

// failedDialsAfter returns the finding whose failed connections began when etcd exited, or nil.
func failedDialsAfter(a *analysis, exits *episode) *finding {
	i := slices.IndexFunc(a.findings, func(f *finding) bool {
		onset := clock.Interval{Start: f.Start, End: f.Start}
		return f.kind == kindEtcdUnreachable && len(f.culprits) > 0 && onset.Overlaps(exits.Interval, time.Minute)
	})
	if i < 0 {
		return nil
	}
	return a.findings[i]
}

func exitNextStep(message string) string {
	if strings.Contains(message, "no space left on device") {
		return "Free or enlarge the disk that holds etcd's data, then start etcd."
	}
	return "Correct the flag or file that etcd's message names. If its data is damaged, replace the member or restore it from a snapshot."
}
