package delivery

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// cutForms holds text from each line of an entry, with the entry's number left open.
var cutForms = map[string]struct {
	form  rig.Form
	parts []string
}{
	"block":      {rig.Block, []string{`Trace[%d]: "Update"`, `Trace[%d]: ["Guaranteed`, `Trace[%d]:  ---"Txn`, `Trace[%d]: [700ms] [700ms] END`}},
	"multi-line": {rig.MultiLine, []string{"first of %d", "second of %d", "third of %d"}},
	"fragments":  {rig.Fragmented, []string{"start of %d", "end of %d"}},
}

func TestCutEntryArrivesAsMarkedPieces(t *testing.T) {
	t.Parallel()
	// Each interruption returns the pieces that it has seen arrive.
	interruptions := map[string]func(*testing.T, *node) []string{
		"stall": func(t *testing.T, n *node) (pieces []string) {
			rig.Eventually(t, "the first piece", func() bool { pieces = n.ledger.TakePieces(); return len(pieces) > 0 })
			return pieces
		},
		"rename":          func(_ *testing.T, n *node) []string { n.log.Rename(); return nil },
		"rename and gzip": func(_ *testing.T, n *node) []string { n.log.Rename(); n.log.Rename(); return nil },
		"copy-truncate":   func(_ *testing.T, n *node) []string { n.log.CopyTruncate(); return nil },
	}
	tests := map[string]func(*testing.T){}
	for name, interrupt := range interruptions {
		tests[name] = func(t *testing.T) {
			n := startNode(t)
			for name, cut := range cutForms {
				number, rest := n.log.Begin(cut.form)
				n.ledger.Excuse(number, number+1)
				n.ledger.AwaitAll(t)
				pieces := interrupt(t, n)
				n.log.Append(rest)
				n.log.Write(20)
				for _, part := range cut.parts {
					part = fmt.Sprintf(part, number)
					n.ledger.Await(t, "a marked piece with "+part, func(rig.Tally) bool {
						pieces = append(pieces, n.ledger.TakePieces()...)
						return strings.Contains(strings.Join(pieces, "\n"), part)
					})
				}
				n.ledger.AwaitAll(t)
				pieces = append(pieces, n.ledger.TakePieces()...)
				assert.GreaterOrEqual(t, len(pieces), 2, name)
			}
			assert.GreaterOrEqual(t, n.collector.Metric(t, "otelcol_receiver_apiserver_log_pieces"), 2*len(cutForms))
			n.settleWithoutDuplicates(t)
		}
	}
	together(t, tests)
}
