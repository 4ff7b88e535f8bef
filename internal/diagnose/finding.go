package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// The types of culprits.
const (
	clientCulprit     = "client"
	webhookCulprit    = "webhook"
	apiServiceCulprit = "apiservice"
	etcdCulprit       = "etcd_member"
	providerCulprit   = "provider"
)

const (
	maxEvidence  = 8
	maxIncidents = 100
	// quoteBytes bounds a log's text inside a sentence.
	quoteBytes = 300
)

// finding is an incident in the making.
type finding struct {
	kind string
	clock.Interval
	// what says what broke and why, without a full stop. The times and the harm are added to it.
	what     string
	inferred bool
	culprits []Culprit
	evidence []Evidence
	nextStep string
	// flowSchema confines the culprit.
	flowSchema string

	// gravity is how bad this kind of fault is, and size how often it showed.
	gravity float64
	size    int64
	victims victims
	// counted is the time whose slow and failed requests have all been added.
	counted clock.Interval
	// deeper lists the kinds of which this one can be a mere symptom.
	deeper []string
}

// newFinding starts a finding from an episode of its signature.
func newFinding(kind string, gravity float64, e *episode) *finding {
	f := &finding{kind: kind, Interval: e.Interval, gravity: gravity, size: e.count()}
	f.victims.merge(&e.victims)
	return f
}

func (f *finding) blame(culpritType, name string) {
	culprit := Culprit{Type: culpritType, Name: name}
	if name != "" && !slices.Contains(f.culprits, culprit) {
		f.culprits = append(f.culprits, culprit)
	}
}

func (f *finding) culpritNames() string {
	var names []string
	for _, c := range f.culprits {
		names = append(names, c.Name)
	}
	return enumerate(names)
}

// note adds a fact that no one entry shows.
func (f *finding) note(format string, values ...any) {
	f.evidence = append(f.evidence, Evidence{Text: fmt.Sprintf(format, values...)})
}

// cite adds a fact, and the place of an episode's example.
func (f *finding) cite(e *episode, format string, values ...any) {
	f.evidence = append(f.evidence, Evidence{Text: fmt.Sprintf(format, values...), File: e.example.place.File, Line: e.example.place.Line})
}

// quote adds how often an episode showed, and what its example says.
func (f *finding) quote(e *episode, noun string) {
	text := strings.Join(strings.Fields(e.example.text), " ")
	if text == "" {
		f.cite(e, "The log shows %s.", words.Plural(e.count(), noun))
		return
	}
	f.cite(e, "%s; the first: %s", capitalize(words.Plural(e.count(), noun)), clip.Ends(text, quoteBytes))
}

// clientCulprit returns the client that is blamed, or "".
func (f *finding) clientCulprit() string {
	for _, c := range f.culprits {
		if c.Type == clientCulprit {
			return c.Name
		}
	}
	return ""
}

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

// score ranks findings: a graver kind counts for more, and so does more harm, but ever less so.
func (f *finding) score() float64 {
	return f.gravity * math.Log2(2+float64(max(f.size, f.victims.total)))
}

func worstFirst(findings []*finding) []*finding {
	slices.SortStableFunc(findings, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), cmp.Compare(a.Start, b.Start))
	})
	return findings[:min(len(findings), maxIncidents)]
}

func (f *finding) incident(a *analysis) Incident {
	incident := Incident{
		Kind:       f.kind,
		Summary:    f.what + ". " + f.extent(a),
		Start:      clock.In(a.zone, f.Start),
		End:        clock.In(a.zone, f.End),
		Basis:      Shown,
		Culprits:   append([]Culprit{}, f.culprits...),
		Affected:   f.victims.list(),
		Evidence:   append([]Evidence{}, f.evidence[:min(len(f.evidence), maxEvidence)]...),
		NextStep:   f.nextStep,
		FlowSchema: f.flowSchema,
	}
	if f.inferred {
		incident.Basis = Inferred
	}
	return incident
}

// extent is the sentence that says when it was, and who suffered.
func (f *finding) extent(a *analysis) string {
	if f.Start == 0 && f.victims.total == 0 {
		return "The log does not show when."
	}
	when := a.when(f.Interval)
	if f.Length() > 0 && a.lastsToTheEnd(f.Interval) {
		when += ", where the log ends"
	}
	if f.victims.total == 0 {
		return "The log shows it " + when + "."
	}
	hit := words.Plural(f.victims.total, "request")
	if clients := f.victims.byClient.Len(); f.victims.byClient.Pruned {
		hit += " of many clients"
	} else if clients > 1 {
		hit += " of " + words.Plural(int64(clients), "client")
	}
	return "It affected " + hit + " " + when + "."
}

// because appends a reason to a statement, if there is one.
func because(statement, reason string) string {
	if reason == "" {
		return statement
	}
	return statement + " (" + strings.TrimRight(reason, ".") + ")"
}

// enumerate writes "a", "a and b", or "a, b and c".
func enumerate(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func seconds(length time.Duration) string { return words.Seconds(length.Seconds()) }

// capitalize is for our own words, which are ASCII. It must not be given a name from the log.
func capitalize(text string) string {
	if text == "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
