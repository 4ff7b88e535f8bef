package traceblock

import "github.com/apiserverlog/apiserverlog/internal/id"

// IDs returns the block's trace id, and the digest from which its span ids come.
func (b *Block) IDs() (trace [16]byte, digest id.Digest) {
	digest = id.Of(b.text)
	if auditID := b.AuditID(); auditID != "" {
		return id.FromAudit(auditID), digest
	}
	return digest.Trace(), digest
}

// AuditID returns the id of the request that the block belongs to, or "".
func (b *Block) AuditID() string { return b.Root.Fields.Get("audit-id") }
