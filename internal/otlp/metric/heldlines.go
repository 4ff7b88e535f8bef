package metric

import (
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
)

const (
	// lineWait is how long HTTP lines wait at least for their node's first audit event.
	lineWait = 5 * time.Second
	// maxHeldCalls bounds the calls whose lines are held together. Further lines count as overflow.
	maxHeldCalls = 10_000
)

// node is the name of the node that a record is from. It is empty if the resource does not say.
type node string

func nodeOf(resource pcommon.Resource) node {
	return node(clip.Prefix(describe.TextOf(resource.Attributes(), string(semconv.K8SNodeNameKey)), clip.Long))
}

// heldLines keeps a request from counting both by its audit event and by its HTTP line.
//
// A node's lines count only while it has shown no audit event. That needs no table of ids, and holds when
// the two entries of a request reach different gateways. Either file can be read first, so lines wait a little.
type heldLines struct {
	audited map[node]bool
	// newer takes the lines that come. older has been waiting since closedAt.
	newer    map[heldCall]*tally
	older    map[heldCall]*tally
	closedAt time.Time
}

type heldCall struct {
	node
	call
}

func newHeldLines() *heldLines {
	return &heldLines{audited: map[node]bool{}, newer: map[heldCall]*tally{}, older: map[heldCall]*tally{}}
}

func (h *heldLines) seeAuditEvent(from node) {
	if h.audited[from] {
		return
	}
	if len(h.audited) >= limit.Sources {
		from = ""
	}
	h.audited[node(strings.Clone(string(from)))] = true
}

// hasAuditLog takes a record that names no node to be from any of them.
func (h *heldLines) hasAuditLog(from node) bool {
	if from == "" {
		return len(h.audited) > 0
	}
	return h.audited[from] || h.audited[""]
}

func (h *heldLines) hold(from node, c call, s sample) {
	key := heldCall{from, c}
	if h.newer[key] == nil && len(h.newer) >= maxHeldCalls {
		key = heldCall{call: c.overflow()}
	}
	held := h.newer[key]
	if held == nil {
		held = new(tally)
		h.newer[heldCall{node(strings.Clone(string(key.node))), key.detached()}] = held
	}
	held.add(s)
}

// releaseOld counts the lines that have waited long enough.
func (h *heldLines) releaseOld(into *callTable, now time.Time) {
	// A timer's ticks can come a little less than their interval apart.
	if now.Sub(h.closedAt).Round(time.Second) < lineWait {
		return
	}
	h.release(h.older, into, now)
	h.older = h.newer
	h.newer = map[heldCall]*tally{}
	h.closedAt = now
}

func (h *heldLines) releaseAll(into *callTable, now time.Time) {
	h.release(h.older, into, now)
	h.release(h.newer, into, now)
}

func (h *heldLines) release(lines map[heldCall]*tally, into *callTable, now time.Time) {
	for key, held := range lines {
		if !h.hasAuditLog(key.node) {
			into.tallyOf(key.call, held.demand(), now).merge(held)
		}
	}
	clear(lines)
}
