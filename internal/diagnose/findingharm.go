package diagnose

import (
	"path/filepath"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// This file adds the slow and failed requests that a finding accounts for to its victims and evidence.

// addHarmDuring makes the finding the cause of all the slow and failed requests of some time,
// also of those that are too scattered to make a slowdown.
func (f *finding) addHarmDuring(a *analysis, during clock.Interval) {
	all := &slowdown{harm: harm{Interval: during}}
	for _, s := range a.slowdowns {
		if s.Overlaps(during, 0) && s.Start >= during.Start-int64(causeSlack) && s.End <= during.End+int64(outlasting) {
			all.Include(s.Start)
			all.Include(s.End)
		}
	}
	all.measure(a.load)
	if all.count() > 0 {
		f.addSlowdown(a, all)
		f.counted = all.Interval
	}
}

// addSlowdown makes the finding the cause of a slowdown.
func (f *finding) addSlowdown(a *analysis, s *slowdown) {
	if f.counted.Start <= s.Start && s.End <= f.counted.End && f.counted.End != 0 {
		return
	}
	f.Include(s.Start)
	f.Include(s.End)
	f.size = max(f.size, s.count())
	suffered := s.usage.victims()
	if a.load.lostDetail {
		suffered.total = max(suffered.total, int64(s.slow+s.failed))
	}
	f.victims.mergeExcept(&suffered, f.clientCulprit())

	text := capitalize(describeHarm(&s.harm)) + " " + a.when(s.Interval)
	if s.longest > 0 {
		text += "; the longest took " + seconds(s.longest)
	}
	f.evidence = append(f.evidence, Evidence{Text: text + ".", File: s.place.File, Line: s.place.Line})
	if file, others := s.byFile.loneSufferer(); others > 0 {
		f.note("Only one server seems to suffer: they are in %s, while the %s in the other logs went well.", filepath.Base(file), words.Plural(others, "request"))
	}
	f.noteCauses(s)
	if f.kind == kindEtcdSlow || f.kind == kindUnexplained {
		noteGrowth(a.load, f, s)
	}
}

func describeHarm(h *harm) string {
	var parts []string
	if h.slow > 0 {
		parts = append(parts, words.Plural(int64(h.slow), "slow request"))
	}
	if h.failed > 0 {
		parts = append(parts, words.Plural(int64(h.failed), "request")+" that ended with 5xx")
	}
	if h.blocks > 0 {
		parts = append(parts, words.Plural(int64(h.blocks), "slow storage operation"))
	}
	return strings.Join(parts, " and ")
}

// noteCauses says what the requests of a slowdown waited on, and what those that do not show it probably did.
func (f *finding) noteCauses(s *slowdown) {
	var shown []string
	for c := cause.Etcd; c < cause.Count; c++ {
		if s.causes[c] > 0 {
			shown = append(shown, words.Number(int64(s.causes[c]))+" on "+waitNames[c])
		}
	}
	if len(shown) > 0 {
		f.note("They show these waits: %s.", strings.Join(shown, ", "))
	}
	unknown := int64(s.causes[cause.Unknown])
	if layer := probableWaits[f.kind]; layer != "" && unknown > 0 {
		f.note("The log shows no cause for %s of them, which probably waited on %s.", words.Number(unknown), layer)
	}
}

var waitNames = [cause.Count]string{
	cause.Etcd: "etcd", cause.Webhook: "a webhook", cause.Cache: "the watch cache",
	cause.Response: "the response", cause.Queue: "the priority queue", cause.Auth: "authentication or authorization",
}

// probableWaits says, for a kind of incident, what its slow requests wait on.
var probableWaits = map[string]string{
	kindEtcdDisk: "etcd", kindEtcdNetwork: "etcd", kindEtcdLeader: "etcd", kindEtcdUnreachable: "etcd", kindEtcdSlow: "etcd",
	kindDatastoreSlow: "the datastore", kindWebhookSlow: "a webhook", kindAPFThrottling: "the priority queue",
}
