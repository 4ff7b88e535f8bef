package diagnose

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	kindServerFailed = "server.failed"
	// A dead server logs nothing of those who suffer, so it must rank high without them.
	serverFailedGravity = 30
)

// serverFailed finds fatal errors, crashes, and starts that no shutdown came before:
//
//	"command failed" err="context deadline exceeded"
type serverFailed struct {
	ignoresAll
	servers *servers
}

func (k *serverFailed) find(*analysis) (findings []*finding) {
	for _, e := range k.servers.fatal.episodes() {
		findings = append(findings, describeExit(e))
	}
	for _, e := range k.servers.killed.episodes() {
		findings = append(findings, describeKill(e))
	}
	return findings
}

func describeExit(e *episode) *finding {
	f := newFinding(kindServerFailed, serverFailedGravity, e)
	f.deeper = []string{kindEtcdUnreachable, kindEtcdQuota, kindEtcdDisk, kindDatastoreSlow, kindEncryptionFailing, kindClockSkew}
	f.what = "The apiserver exited"
	if e.count() > 1 {
		f.what += " " + words.Plural(e.count(), "time")
	}
	message := strings.Join(strings.Fields(e.example.text), " ")
	f.what += ": " + strings.TrimRight(clip.Ends(message, quoteBytes), ".")
	f.quote(e, "exit")
	if before := e.topLabel(); before != "" {
		f.note("The last error of that start was: %s", before)
	}
	f.nextStep = "Correct the flag, file or dependency that the message names. For a panic, search for the top of its stack in Kubernetes' bug reports."
	return f
}

func describeKill(e *episode) *finding {
	f := newFinding(kindServerFailed, serverFailedGravity/2, e)
	f.inferred = true
	f.deeper = []string{kindClientOverload}
	f.what = "The apiserver was probably killed, as happens when it runs out of memory or its node goes down: it started again with no shutdown before"
	f.cite(e, "%s came with no shutdown before, after up to %s of silence.", capitalize(words.Plural(e.count(), "start")), seconds(e.longest))
	f.nextStep = "Look for OOMKilled or a failed liveness probe in kubectl describe pod, and for the OOM killer or a reboot in the node's kernel log."
	return f
}

func (k *serverFailed) explain(a *analysis, s *slowdown) *finding {
	return a.accountingFor(s, kindServerFailed)
}
