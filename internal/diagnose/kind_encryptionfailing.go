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
	// plugin is labelled with the provider, where the log names it.
	plugin        *signal
	undecryptable *signal
	configuration *signal
}

func newEncryptionFailing(all *signals) *encryptionFailing {
	const gap = 2 * time.Minute
	return &encryptionFailing{plugin: all.add(gap), undecryptable: all.add(gap), configuration: all.add(gap)}
}

// signalFor returns the signal that an error belongs to, or nil.
func (k *encryptionFailing) signalFor(text string) *signal {
	isPlugins := says(text, "failed get version from remote KMS provider: ", " section of the healthz check for KMS Provider ",
		"failed to encrypt DEK, error: ", "failed to decrypt DEK, error: ", "failed to rotate DEK uid=",
		"encryptedDEKSource with keyID hash ", `error while decrypting key: "`)
	switch {
	case isPlugins:
		return k.plugin
	case !says(text, `unable to transform key "`, "no matching prefix found"):
		return nil
	case says(text, "rpc error: code = "):
		return k.plugin // No other provider is called over gRPC.
	}
	return k.undecryptable
}

func (k *encryptionFailing) seeProblem(p *problem) bool {
	var into *signal
	switch p.Event {
	case event.EncryptionKMSUnhealthy:
		into = k.plugin
	case event.EncryptionConfigFailed:
		into = k.configuration
	case event.AuthenticationFailed:
		return false // An authentication webhook words its own errors.
	default:
		into = k.signalFor(p.text)
	}
	if into == nil {
		return false
	}
	o := p.occurrence()
	o.label = p.Detail("apiserver.encryption.provider").Text
	into.add("", o)
	return true
}

func (k *encryptionFailing) seeRequest(r *request.Request) bool {
	into := k.signalFor(serverError(r))
	if into == nil {
		return false
	}
	into.add("", occurrenceOf(r))
	return true
}

func (k *encryptionFailing) find(a *analysis) (findings []*finding) {
	least := threshold{count: 3}
	for _, e := range a.aboveAfterStart(k.plugin, least) {
		plugin := strings.TrimSpace("the KMS plugin " + e.topLabel())
		f := describeEncryptionFailure(e, "Encrypted resources cannot be read or written, because "+plugin+" fails")
		f.blame(providerCulprit, e.topLabel())
		f.nextStep = "Check that the KMS plugin runs, that its socket is where the encryption configuration says, and that it can reach its key."
		findings = append(findings, f)
	}
	for _, e := range a.aboveAfterStart(k.undecryptable, least) {
		f := describeEncryptionFailure(e, "Stored objects cannot be decrypted with the providers that are configured")
		f.nextStep = "Put back the provider and key that wrote them in the encryption configuration of every apiserver."
		findings = append(findings, f)
	}
	for _, e := range a.aboveAfterStart(k.configuration, least) {
		f := describeEncryptionFailure(e, "The encryption configuration cannot be loaded")
		f.nextStep = "Correct the encryption configuration before the apiserver restarts."
		findings = append(findings, f)
	}
	return findings
}

func describeEncryptionFailure(e *episode, what string) *finding {
	f := newFinding(kindEncryptionFailing, 6, e)
	f.what = because(what, e.reason())
	f.quoteReason(e, "error")
	return f
}

// explain takes a slowdown that looks like etcd's: the wait for a plugin is printed inside an etcd trace.
func (k *encryptionFailing) explain(a *analysis, s *slowdown) *finding {
	return a.accountingFor(s, kindEncryptionFailing)
}
