package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

const (
	maxEntryText = 4 << 10
	// entryBytes is about the size of a kept entry without its text.
	entryBytes = 160
	// A generation of waiting entries ends at this size, and two are held.
	generationBytes = 1 << 20
	// entrySlack is how far outside its request an entry may be logged.
	entrySlack = time.Second
)

// TraceEntry is a log entry that carries a trace's id.
type TraceEntry struct {
	Time     time.Time `json:"time,omitzero"`
	Severity string    `json:"severity"`
	Text     string    `json:"text"`
}

type keptEntry struct {
	at       int64
	path     request.PathHash
	severity format.Severity
	text     string
}

func keepEntry(e *entry) keptEntry {
	path := e.Detail(attr.URLPath).Text
	if e.Part != nil {
		path = e.Part.Path
	}
	return keptEntry{
		at:       e.at,
		path:     request.HashPath(path),
		severity: max(e.Severity, format.Info),
		text:     clip.Copy(e.WithoutAuditObjects(), maxEntryText),
	}
}

func (e keptEntry) belongsTo(r *request.Request) bool {
	return r.Overlaps(clock.Interval{Start: e.at, End: e.at}, entrySlack) && r.MayHavePath(e.path)
}

// addEntry gives an entry to the kept requests that it belongs to, or holds it for one that may yet come.
func (t *traces) addEntry(e *entry) {
	if !t.keepEntries {
		return
	}
	t.filtering.seeEntry(e)
	auditID := e.AuditID
	if e.Part != nil {
		auditID = e.Part.AuditID
		t.keepWebhookFailure(e.Part)
	}
	if e.Block != nil {
		t.addBlockEntry(e)
	} else if auditID != "" {
		t.addEntryOf(id.FromAudit(auditID), e)
	}
}

func (t *traces) addBlockEntry(e *entry) {
	isOfBlock := func(w waterfall) bool { return w.root == e.Part.RootID }
	for _, kept := range t.byTrace[e.Part.TraceID] {
		if slices.ContainsFunc(kept.waterfalls, isOfBlock) {
			t.giveEntry(kept, keepEntry(e))
		}
	}
}

func (t *traces) addEntryOf(trace [16]byte, e *entry) {
	room := t.waiting.roomFor(e.Part)
	candidates := t.byTrace[trace]
	if room == nil && len(candidates) == 0 {
		return
	}
	copied := keepEntry(e)
	claimed := false
	for _, kept := range candidates {
		if copied.belongsTo(kept.Request) {
			t.giveEntry(kept, copied)
			claimed = true
		}
	}
	if room != nil && !claimed {
		room.add(trace, copied)
	}
}

func (t *traces) giveEntry(kept *keptRequest, e keptEntry) {
	before := kept.bytes()
	kept.addEntry(e)
	t.grownBytes += kept.bytes() - before
}

func (k *keptRequest) addEntry(e keptEntry) {
	size := entryBytes + len(e.text)
	switch {
	case slices.Contains(k.entries, e):
	case k.entryBytes+size > traceBytes:
		k.entriesLeftOut++
	default:
		k.entries = append(k.entries, e)
		k.entryBytes += size
	}
}

func (k *keptRequest) listEntries(zone *time.Location) []TraceEntry {
	slices.SortStableFunc(k.entries, func(a, b keptEntry) int { return cmp.Compare(a.at, b.at) })
	list := []TraceEntry{}
	for _, e := range k.entries {
		list = append(list, TraceEntry{clock.In(zone, e.at), e.severity.String(), e.text})
	}
	return list
}

// waitingEntries holds entries whose requests may yet be kept. Every request can have an audit
// event of its arrival, so those are held apart, where they cannot push out the rare ones.
type waitingEntries struct {
	arrivals generations
	rare     generations
}

// roomFor returns nil for a request that ended fast and well, because it will never be kept.
func (w *waitingEntries) roomFor(part *request.Part) *generations {
	switch {
	case part == nil:
		return &w.rare
	case !part.Finished:
		return &w.arrivals
	case part.IsNotable(request.Slow):
		return &w.rare
	}
	return nil
}

func (w *waitingEntries) handTo(kept *keptRequest) {
	for _, held := range [...]entriesByTrace{w.arrivals.older, w.arrivals.newer, w.rare.older, w.rare.newer} {
		if len(held[kept.TraceID]) == 0 {
			continue
		}
		var others []keptEntry
		for _, e := range held[kept.TraceID] {
			if e.belongsTo(kept.Request) {
				kept.addEntry(e)
			} else {
				others = append(others, e)
			}
		}
		held[kept.TraceID] = others
	}
}

type entriesByTrace map[[16]byte][]keptEntry

// generations holds the latest entries, and forgets the older half when it is full.
type generations struct {
	older  entriesByTrace
	newer  entriesByTrace
	bytes  int
	forgot bool
}

func (g *generations) add(trace [16]byte, e keptEntry) {
	if g.newer == nil || g.bytes > generationBytes {
		*g = generations{older: g.newer, newer: entriesByTrace{}, forgot: g.older != nil}
	}
	g.newer[trace] = append(g.newer[trace], e)
	g.bytes += entryBytes + len(e.text)
}
