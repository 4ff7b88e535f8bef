package diagnose

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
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

// score ranks findings: a graver kind counts for more, and so does more harm, but ever less so.
func (f *finding) score() float64 {
	return f.gravity * math.Log2(2+float64(max(f.size, f.victims.total)))
}

func worstFirst(findings []*finding) []*finding {
	slices.SortStableFunc(findings, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), cmp.Compare(a.Start, b.Start))
	})
	return findings
}

// id depends on as little as will tell incidents apart, so that it stays the same while more of the log comes.
// Two incidents of one kind and culprit begin more than repeatGap apart, so they never share a period of that length.
func (f *finding) id() string {
	var firstCulprit string
	if len(f.culprits) > 0 {
		firstCulprit = slices.MinFunc(f.culprits, func(a, b Culprit) int { return cmp.Compare(a.Name, b.Name) }).Name
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", f.kind, f.Start/int64(repeatGap), firstCulprit))
	return hex.EncodeToString(sum[:8])
}

func (f *finding) incident(a *analysis) Incident {
	incident := Incident{
		ID:         f.id(),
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
	if f.Length() > 0 && !a.goesOn && a.lastsToTheEnd(f.Interval) {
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
