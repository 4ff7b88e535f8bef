package request

import "math/bits"

// history remembers the requests that were settled to make room, so that a late part does not count as another request.
// Its filters can err, so it asks them only about a part whose times could be those of a settled request.
// In an ordered log, hardly any are.
type history struct {
	lastStart int64
	lastEnd   int64
	// ended holds the requests whose parts all end together, and running those of which a part can end much later.
	ended   idFilter
	running idFilter

	// kinds has a bit for each kind of part that has been seen, but for side blocks.
	kinds uint8
	// sawUnlinked says that one of those parts had no audit id.
	sawUnlinked bool
}

func (h *history) see(part *Part) {
	if part.Kind != SideBlock {
		h.kinds |= 1 << part.Kind
		h.sawUnlinked = h.sawUnlinked || part.AuditID == ""
	}
}

func (h *history) add(r *Request) {
	h.lastStart = max(h.lastStart, r.Start)
	h.lastEnd = max(h.lastEnd, r.End)
	if r.lateness() > 0 {
		h.running.add(r.TraceID)
	} else {
		h.ended.add(r.TraceID)
	}
}

// has reports whether a part belongs to a settled request.
func (h *history) has(added *Request) bool {
	if added.Start > h.lastEnd+int64(clockSlack) {
		return false
	}
	return h.running.has(added.TraceID) || (h.isBehind(added) && h.ended.has(added.TraceID))
}

// mayMiss reports whether a part could belong to a settled request that no id would show.
func (h *history) mayMiss(added *Request) bool {
	joinsWithoutIDs := h.sawUnlinked && bits.OnesCount8(h.kinds) > 1
	return h.isBehind(added) && (joinsWithoutIDs || h.ended.isFull() || h.running.isFull())
}

func (h *history) isBehind(added *Request) bool { return added.End <= h.lastEnd+int64(unlinkedSlack) }
