package traceblock

import "github.com/apiserverlog/apiserverlog/internal/request/id"

// IDs returns the block's trace id, and the id of its root span.
func (b *Block) IDs() (trace [16]byte, root [8]byte) {
	digest := id.Of(b.text)
	if auditID := b.AuditID(); auditID != "" {
		return id.FromAudit(auditID), digest.Span()
	}
	return digest.Trace(), digest.Span()
}

// AuditID returns the id of the request that the block belongs to, or "".
func (b *Block) AuditID() string { return b.Root.Fields.Get("audit-id") }
