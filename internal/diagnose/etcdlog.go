package diagnose

import (
	"cmp"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	// etcdSlowCall is the length from which a call that etcd logs can account for a slow request.
	etcdSlowCall = 400 * time.Millisecond
	etcdLogGap   = 5 * time.Second
	// syncGap is short, so that a stray slow sync is no part of a later spell.
	syncGap = 10 * time.Second
	// raftStep is the step of etcd's trace that holds the write to disk.
	raftStep = "process raft request"
)

// etcdLog keeps what etcd says of its own speed. Several kinds take it as evidence.
type etcdLog struct {
	covered clock.Interval
	members etcdMembers
	// lastAt and lastFile are the time and the file of the latest entry that had a time.
	lastAt   int64
	lastFile string
	// slowCalls are labelled with their keys. slowCommits are the writes among them that waited on raft and the disk.
	slowCalls   *signal
	slowCommits *signal
	// loggedCalls are all that passed etcd's own threshold of 100 ms.
	loggedCalls *signal
	heartbeats  *signal
	// syncs are the slow writes to disk, and exits the fatal errors. Both are labelled with the log that has them.
	syncs *signal
	exits *signal
	// upkeep holds compactions and defragmentations, by those words.
	upkeep *signal
}

func newEtcdLog(all *signals) *etcdLog {
	return &etcdLog{
		members:     etcdMembers{},
		slowCalls:   all.add(etcdLogGap),
		slowCommits: all.add(etcdLogGap),
		loggedCalls: all.add(time.Second),
		heartbeats:  all.add(3 * etcdLogGap),
		syncs:       all.add(syncGap),
		exits:       all.add(fatalGap),
		upkeep:      all.add(time.Second),
	}
}

func (l *etcdLog) addEntry(e *Entry) {
	isEvent := strings.HasPrefix(e.Event, "etcd.")
	if !isEvent && e.Service != etcd.Service {
		return
	}
	l.covered.Include(e.At)
	if e.Event == etcd.ServerFailed || e.Severity >= format.Fatal {
		l.addExit(e)
	}
	if e.At > 0 {
		l.lastAt = e.At
		l.lastFile = e.Place.File
	}
	if !isEvent {
		return
	}
	l.members.addEntry(e)
	o := (&problem{Entry: e, text: e.Message}).occurrence()
	switch e.Event {
	case etcd.SlowApply, etcd.SlowRequest, etcd.Trace:
		l.addCall(e, o)
	case etcd.SlowSync:
		o.label = e.server()
		l.syncs.add("", o)
	case etcd.LateHeartbeat:
		l.heartbeats.add("", o)
	case etcd.CompactionFinished:
		if o.length >= etcdSlowCall {
			l.upkeep.add("compaction", o)
		}
	case etcd.DefragmentationStarted, etcd.DefragmentationFinished:
		l.upkeep.add("defragmentation", o)
	}
}

func (l *etcdLog) addExit(e *Entry) {
	at := e.At
	if at == 0 && e.Place.File == l.lastFile {
		at = l.lastAt // A crash prints no time, so it is placed at the entry before it.
	}
	text, _, _ := strings.Cut(errorTextOf(e.Parsed), "\n")
	l.exits.add("", occurrence{
		Interval: clock.Interval{Start: at, End: at},
		source:   cmp.Or(e.Event, "crash"), // One exit can print both.
		text:     text,
		place:    e.Place,
		label:    e.server(),
	})
}

func (l *etcdLog) addCall(e *Entry, o occurrence) {
	l.loggedCalls.add("", o)
	if o.length < etcdSlowCall {
		return
	}
	o.label = e.Detail(etcd.Key).Text
	l.slowCalls.add("", o)
	if e.Detail(etcd.Step).Text == raftStep {
		l.slowCommits.add("", o)
	}
}

// covers reports whether etcd logged before an interval and after most of it, so that its silence in between means something.
func (l *etcdLog) covers(during clock.Interval) bool {
	return l.covered.Start != 0 && l.covered.Start <= during.Start && l.covered.End >= during.Start+int64(during.Length()/2)
}

// addEvidence says what etcd logged of its speed while a finding lasted.
func (l *etcdLog) addEvidence(f *finding, during clock.Interval) {
	if syncs := l.syncs.sum(during, 0); syncs.count() > 0 {
		f.cite(syncs, "etcd logged %s, of %s in all.", words.Plural(syncs.count(), "slow fdatasync"), seconds(syncs.total))
	}
	if calls := l.slowCalls.sum(during, time.Second); calls.count() > 0 {
		f.cite(calls, "etcd logged %s of up to %s.", words.Plural(calls.count(), "slow call"), seconds(calls.longest))
	}
	if late := l.heartbeats.sum(during, time.Second); late.count() > 0 {
		f.cite(late, "etcd's leader logged %s.", words.Plural(late.count(), "late heartbeat"))
	}
	for _, upkeep := range l.upkeep.overlapping(during, time.Second) {
		f.cite(upkeep, "It falls with a %s of etcd.", upkeep.subject)
	}
}
