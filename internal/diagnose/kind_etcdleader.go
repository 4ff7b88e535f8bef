package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindEtcdLeader = "etcd.leader"

// etcdLeader finds a lost leader, in etcd's log or in the errors that the apiserver got:
//
//	raft.node: e5743e3e96a5436e lost leader d05873a8ce60051 at term 3
//	etcdserver: request timed out, possibly due to previous leader failure
type etcdLeader struct {
	// losses are labelled with the member that was leader, where the log names it.
	losses *signal
	// failures are the losses that are failed calls.
	failures *signal
	// campaigns are labelled with the member that stood for election.
	campaigns *signal
	// elections are labelled with the new leader and its term, which every member repeats.
	elections *signal
	handovers *signal
	peers     *signal
}

func newEtcdLeader(all *signals) *etcdLeader {
	const gap = time.Minute
	return &etcdLeader{
		losses:    all.add(gap),
		failures:  all.add(gap),
		campaigns: all.add(15 * time.Second),
		elections: all.add(time.Second),
		handovers: all.add(time.Second),
		peers:     all.add(10 * time.Second),
	}
}

var leaderErrors = []string{
	"etcdserver: leader changed", "etcdserver: no leader", "etcdserver: request timed out, possibly due to previous leader failure",
}

func (k *etcdLeader) seeProblem(p *problem) bool {
	o := p.occurrence()
	switch {
	case p.Event == etcd.LeaderLost:
		o.label = p.Detail(etcd.Leader).Text
		k.losses.add("", o)
	case p.Event == etcd.LeaderChanged:
		o.label = p.Detail(etcd.PreviousLeader).Text
		k.losses.add("", o)
		k.addElection(p)
	case p.Event == etcd.LeaderElected:
		k.addElection(p)
	case p.Event == etcd.LeaderTransferred:
		k.handovers.add("", o)
	case p.Event == etcd.PeerLost:
		o.label = p.Detail(etcd.Peer).Text
		k.peers.add("", o)
		return false // Without an election it is the network's.
	case p.Event == etcd.ElectionStarted:
		o.label = p.Detail(etcd.Member).Text
		k.campaigns.add("", o)
	case p.hasStorageError(leaderErrors...):
		k.losses.add("", o)
		if !p.isRepeatedAttempt() {
			k.failures.add("", o)
		}
	default:
		return false
	}
	return true
}

func (k *etcdLeader) addElection(p *problem) {
	o := p.occurrence()
	o.label = fmt.Sprintf("%s in term %d", p.Detail(etcd.Leader).Text, p.Detail(etcd.Term).Int)
	k.elections.add("", o)
}

// seeRequest leaves the request to the slowdown that it is part of, if there is one.
func (k *etcdLeader) seeRequest(r *request.Request) bool {
	if failedInStorage(r, leaderErrors...) {
		o := occurrenceOf(r)
		o.victim = nil
		k.failures.add("", o)
		k.losses.add("", o)
	}
	return false
}

func (k *etcdLeader) find(a *analysis) (findings []*finding) {
	for _, e := range k.losses.episodes() {
		// A member that is stopped in good order hands over first, and one error can come of that.
		wasHandedOver := len(k.handovers.overlapping(e.Interval, 5*time.Second)) > 0
		isShownByEtcd := e.labels.Len() > 0 && !wasHandedOver
		failures := k.failures.sum(e.Interval, 0).count()
		if isShownByEtcd || failures >= 3 || (a.isExcerpt && failures > 0) {
			findings = append(findings, k.describe(a, e))
		}
	}
	for _, e := range k.campaigns.episodes() {
		if !k.isFruitless(e) {
			continue
		}
		i := slices.IndexFunc(findings, func(f *finding) bool { return f.Overlaps(e.Interval, causeSlack) })
		if i < 0 {
			i = len(findings)
			findings = append(findings, newFinding(kindEtcdLeader, 0, e))
		}
		k.describeNoQuorum(findings[i], e)
	}
	return findings
}

// isFruitless reports whether members stood for election again and again, and none won before the last time.
func (k *etcdLeader) isFruitless(campaigns *episode) bool {
	if campaigns.count() < 5 || campaigns.Length() < 30*time.Second {
		return false
	}
	return len(k.elections.overlapping(campaigns.Interval, -time.Second)) == 0
}

// describeNoQuorum does not blame the candidates, which are the members that still run.
// One of them can be cut off from others that do have a leader, so it says whose view this is.
func (k *etcdLeader) describeNoQuorum(f *finding, campaigns *episode) {
	var candidates []string
	for _, member := range campaigns.labels.Counts(3) {
		candidates = append(candidates, member.Name)
	}
	f.Include(campaigns.Start)
	f.Include(campaigns.End)
	f.gravity = 8
	f.what = fmt.Sprintf("etcd has no leader and no quorum, as seen from %s: %s had no winner",
		enumerate(candidates), words.Plural(campaigns.count(), "election"))
	if len(f.culprits) > 0 {
		f.what += " after it lost its leader, member " + f.culpritNames()
	}
	f.quote(campaigns, "election")
	f.nextStep = "Start the members that are down, or repair the network between their peer ports, until a majority is in touch. If a majority is lost for good, restore from a snapshot."
}

func (k *etcdLeader) describe(a *analysis, e *episode) *finding {
	f := newFinding(kindEtcdLeader, 5, e)
	f.deeper = []string{kindClientOverload, kindEtcdDisk}
	elections := k.elections.sum(e.Interval, causeSlack)
	f.size = int64(elections.labels.Len()) + k.failures.sum(e.Interval, 0).count()
	f.nextStep = "Look at the member that was leader: was it killed, starved of CPU, cut off, or waiting for its disk? Its log and its node's show which."

	former := e.topLabel()
	switch {
	case former == "":
		f.what = because("etcd lost its leader", e.reason())
		if !a.sources.hasEtcdLog {
			f.nextStep = "Give the logs of all etcd members, which show who was leader. Then look at that member's node."
		}
	case elections.labels.Len() > 1:
		f.what = fmt.Sprintf("etcd keeps losing its leader, most often member %s: there were %s", former, words.Plural(int64(elections.labels.Len()), "election"))
	case elections.labels.Len() == 1:
		f.what = fmt.Sprintf("etcd lost its leader, member %s, and elected %s", former, elections.topLabel())
	default:
		f.what = fmt.Sprintf("etcd lost its leader, member %s, and the log shows no new one", former)
	}
	f.blame(etcdCulprit, former)
	f.quote(e, "line")
	if peers := k.peers.sum(e.Interval, causeSlack); peers.labels.Count(former) > 0 {
		f.cite(peers, "The other members lost their connections to %s.", former)
	}
	return f
}

// explain needs only one error to name the cause of a slowdown that began with it.
func (k *etcdLeader) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindEtcdLeader); f != nil {
		return f
	}
	onset := clock.Interval{Start: s.Start, End: s.Start}
	if losses := k.losses.sum(onset, 10*time.Second); losses.count() > 0 {
		return k.describe(a, losses)
	}
	return nil
}
