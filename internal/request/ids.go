package request

import (
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// BlockIDs returns a block's trace id, and the id of its root span.
func BlockIDs(block *traceblock.Block) (trace [16]byte, root [8]byte) {
	digest := id.Of(block.Text)
	if auditID := block.AuditID(); auditID != "" {
		return id.FromAudit(auditID), digest.Span()
	}
	return digest.Trace(), digest.Span()
}
