package diagnose

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	kindServerFailed = "server.failed"
	// A dead server logs nothing of those who suffer, so it must rank high without them.
	serverFailedGravity = 30
	// A change of configuration takes a restart, and its correction another.
	leastOrderlyRestarts = 3
)

// serverFailed finds fatal errors, crashes, starts that no shutdown came before, restart loops, and a listener that fails:
//
//	"command failed" err="context deadline exceeded"
type serverFailed struct {
	ignoresAll
	servers *servers
}

func (k *serverFailed) find(a *analysis) (findings []*finding) {
	for _, e := range k.servers.ofAPIServers(k.servers.fatal) {
		findings = append(findings, describeExit(e))
	}
	killed, orderly := sortRestarts(k.servers.restarts())
	for _, e := range killed.episodes() {
		findings = append(findings, describeKill(e))
	}
	for _, e := range orderly.episodes() {
		if e.count() >= leastOrderlyRestarts {
			findings = append(findings, describeRestartLoop(e))
		}
	}
	for _, e := range k.servers.ofAPIServers(k.servers.unaccepted) {
		if a.passes(e, threshold{count: 5, lasting: 5 * time.Second}) {
			findings = append(findings, describeUnaccepted(e))
		}
	}
	return findings
}

// sortRestarts returns the restarts that no exit came before, and by server those that a shutdown came before.
// Each is labelled with the health check that had just failed, and has the last error as its text.
func sortRestarts(restarts []restart) (killed, orderly *signal) {
	killed = newSignal(fatalGap)
	orderly = newSignal(fatalGap)
	for _, r := range restarts {
		o := occurrence{Interval: clock.Interval{Start: r.at, End: r.at}, length: time.Duration(r.at - r.before.lastAt), source: "start", place: r.place}
		recent := r.before.lastAt - int64(troubleLead)
		if r.before.failedCheck.at >= recent {
			o.label = r.before.failedCheck.text
		}
		if r.before.lastError.at >= recent {
			o.text = r.before.lastError.text
		}
		// A program that embeds the apiserver often stops without a word.
		if r.before.state == runningState && r.role == APIServer {
			killed.add("", o)
		}
		if r.before.state == stoppingState {
			o.Start = r.before.lastAt
			orderly.add(r.server, o)
		}
	}
	return killed, orderly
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
	if check := e.topLabel(); check != "" {
		f.note("This health check failed just before: %s", check)
	}
	f.nextStep = "Look for OOMKilled or a failed liveness probe in kubectl describe pod, and for the OOM killer or a reboot in the node's kernel log."
	return f
}

func describeRestartLoop(e *episode) *finding {
	f := newFinding(kindServerFailed, serverFailedGravity/2, e)
	f.deeper = append([]string{kindClientOverload, kindEncryptionFailing}, storageKinds...)
	f.what = "The apiserver was shut down and started again " + words.Plural(e.count(), "time")
	f.cite(e, "%s followed an orderly shutdown.", words.Plural(e.count(), "start"))
	f.nextStep = "Find who stops it: kubectl describe pod shows a failed liveness probe, and the kubelet's log a changed manifest."
	if check := e.topLabel(); check != "" {
		f.what = because(f.what+", after it failed a health check", check)
		f.note("That check failed just before %s.", words.Plural(e.labels.Count(check), "shutdown"))
		f.nextStep = "Repair what that check tests. The kubelet restarts an apiserver that fails its liveness probe, as kubectl describe pod would show."
	} else if reason := e.reason(); reason != "" {
		f.note("The last error before a shutdown was: %s", reason)
	}
	return f
}

func describeUnaccepted(e *episode) *finding {
	f := newFinding(kindServerFailed, serverFailedGravity/5, e)
	f.deeper = []string{kindClientOverload}
	f.what = because("The apiserver cannot accept new connections", e.reason())
	f.quoteReason(e, "error")
	f.nextStep = "Find the client that holds its connections (ss -tn on the node), and raise its limit on open files (LimitNOFILE) if they are all needed."
	return f
}

func (k *serverFailed) explain(a *analysis, s *slowdown) *finding {
	return a.accountingFor(s, kindServerFailed)
}
