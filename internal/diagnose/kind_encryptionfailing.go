package diagnose

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindEncryptionFailing = "encryption.failing"

// encryptionFailing finds stored values that cannot be encrypted or decrypted:
//
//	unable to transform key "/registry/secrets/a/b": failed get version from remote KMS provider: ...
type encryptionFailing struct {
	ignoresAll
	failures *signal
}

func newEncryptionFailing() *encryptionFailing {
	return &encryptionFailing{failures: newSignal(2 * time.Minute)}
}

func isEncryptionFailure(text string) bool {
	return containsAny(text, "unable to transform key", "no matching prefix found", "KMS provider", "KMS plugin", "kms-provider",
		"kmsv2 Provider", "failed to encrypt DEK", "failed to decrypt DEK", "error while decrypting key")
}

func (k *encryptionFailing) seeProblem(p *problem) bool {
	isKnown := p.Event == event.EncryptionTransformFailed || p.Event == event.EncryptionKMSUnhealthy || p.Event == event.EncryptionConfigFailed
	if !isKnown && !isEncryptionFailure(p.text) {
		return false
	}
	o := p.occurrence()
	o.label = p.Detail("apiserver.encryption.provider").Text
	if p.Event == event.EncryptionKMSUnhealthy || mentionsKMS(p.text) {
		o.amount = 1
	}
	k.failures.add("", o)
	return true
}

func (k *encryptionFailing) seeRequest(r *request.Request) bool {
	if !isEncryptionFailure(serverError(r)) {
		return false
	}
	o := occurrenceOf(r)
	if mentionsKMS(r.StatusMessage) {
		o.amount = 1
	}
	k.failures.add("", o)
	return true
}

func mentionsKMS(text string) bool { return containsAny(text, "KMS", "kms", " DEK") }

func (k *encryptionFailing) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, threshold{count: 3}) {
		f := newFinding(kindEncryptionFailing, 6, e)
		f.blame(providerCulprit, e.topLabel())
		if isOfKMS := e.amount > 0; isOfKMS {
			plugin := strings.TrimSpace("the KMS plugin " + e.topLabel())
			f.what = because("Encrypted resources cannot be read or written, because "+plugin+" fails", e.reason())
			f.nextStep = "Check that the KMS plugin runs, that its socket is where the encryption configuration says, and that it can reach its key."
		} else {
			f.what = because("Stored objects cannot be decrypted with the providers that are configured", e.reason())
			f.nextStep = "Put back the provider and key that wrote them in the encryption configuration of every apiserver."
		}
		f.quote(e, "error")
		findings = append(findings, f)
	}
	return findings
}

// explain takes a slowdown that looks like etcd's: the wait for a plugin is printed inside an etcd trace.
func (k *encryptionFailing) explain(a *analysis, s *slowdown) *finding {
	return a.accountingFor(s, kindEncryptionFailing)
}
