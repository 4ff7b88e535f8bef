package request

import (
	"sort"
	"time"
)

// unlinkedSlack is how far apart a request's block and its audit event or HTTP line can end.
const unlinkedSlack = 100 * time.Millisecond

// demoteUnlinkedBlocks keeps a request of 1.21 or earlier from counting twice. Its block has no audit id,
// so it stays a trace of its own. But it is no request if an audit event or HTTP line has its path and times.
func demoteUnlinkedBlocks(byStart []*Request) {
	byPath := map[PathHash][]*Request{}
	for _, r := range byStart {
		if r.hasOutcome() && !r.Has(HandlerBlock) && r.IsSlow() {
			byPath[r.path] = append(byPath[r.path], r)
		}
	}
	claimed := map[*Request]bool{}
	for _, block := range byStart {
		if block.hasAuditID || !block.Has(HandlerBlock) {
			continue
		}
		for _, r := range startedJustBefore(byPath[block.path], block) {
			if !claimed[r] && time.Duration(r.End-block.End).Abs() < unlinkedSlack {
				claimed[r] = true
				block.kinds = 1 << SideBlock
				break
			}
		}
	}
}

func startedJustBefore(byStart []*Request, block *Request) []*Request {
	end := sort.Search(len(byStart), func(i int) bool { return byStart[i].Start > block.Start+int64(clockSlack) })
	return byStart[max(end-neighbours, 0):end]
}
