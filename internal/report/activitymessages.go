package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// maxMessages bounds each list of messages, and maxMessageKinds the kinds that it tells apart.
	maxMessages     = 3000
	maxMessageKinds = 300
	// noProblem is the Problem of a message that is in none of the listed groups.
	noProblem = -1
)

// MessageList is the warnings and errors, and etcd's events, each in order of time.
type MessageList struct {
	Messages   []Message `json:"messages"`
	EtcdEvents []Message `json:"etcd_events"`
	// MessageSeconds is the longest stretch of time that one message stands for.
	MessageSeconds float64 `json:"message_seconds"`
	// HasLog says that some entry was no audit event, and HasEtcdLog that some entry was etcd's or kine's.
	// Without them an empty list is no good news.
	HasLog     bool `json:"has_log"`
	HasEtcdLog bool `json:"has_etcd_log"`
}

// Message is one entry, or in a long log the entries of one kind in a stretch of time.
type Message struct {
	// Problem is an index of Report.Problems, or -1.
	Problem   int       `json:"problem"`
	Event     string    `json:"event"`
	Severity  string    `json:"severity"`
	ErrorType string    `json:"error_type"`
	Webhook   string    `json:"webhook"`
	First     time.Time `json:"first,omitzero"`
	Last      time.Time `json:"last,omitzero"`
	Count     int64     `json:"count"`
	// Text is that of one of the entries.
	Text string `json:"text"`
}

// messageKind is what entries must share to be counted together.
type messageKind struct {
	problemKey string
	event      string
	severity   format.Severity
	errorType  string
	webhook    string
}

type messageKey struct {
	kind  *messageKind
	start int64
}

type message struct {
	kind  *messageKind
	seen  clock.Interval
	count int64
	text  string
}

// messageLog counts entries by kind and by stretch of time. The stretches widen when there are too many.
type messageLog struct {
	width    int64
	kinds    map[messageKind]*messageKind
	messages map[messageKey]*message
}

func newMessageLog() messageLog {
	return messageLog{width: int64(time.Millisecond), kinds: map[messageKind]*messageKind{}, messages: map[messageKey]*message{}}
}

// add counts an entry, and returns the message that stands for it. The caller gives a new one its text.
func (l *messageLog) add(kind messageKind, at int64) *message {
	for len(l.messages) >= maxMessages {
		l.widen()
	}
	key := messageKey{kind: l.intern(kind), start: at - at%l.width}
	m := l.messages[key]
	if m == nil {
		m = &message{kind: key.kind}
		l.messages[key] = m
	}
	m.seen.Include(at)
	m.count++
	return m
}

// intern returns the one copy of a kind. Past the bound, new kinds are told apart only by their severity.
func (l *messageLog) intern(kind messageKind) *messageKind {
	if l.kinds[kind] == nil && len(l.kinds) >= maxMessageKinds {
		kind = messageKind{severity: kind.severity}
	}
	if known := l.kinds[kind]; known != nil {
		return known
	}
	copied := &messageKind{
		problemKey: strings.Clone(kind.problemKey),
		event:      strings.Clone(kind.event),
		severity:   kind.severity,
		errorType:  strings.Clone(kind.errorType),
		webhook:    strings.Clone(kind.webhook),
	}
	l.kinds[*copied] = copied
	return copied
}

func (l *messageLog) widen() {
	narrow := l.inOrder()
	l.width = widthAfter(l.width)
	clear(l.messages)
	for _, m := range narrow {
		key := messageKey{kind: m.kind, start: m.seen.Start - m.seen.Start%l.width}
		earlier := l.messages[key]
		if earlier == nil {
			l.messages[key] = m
			continue
		}
		earlier.seen.Include(m.seen.End)
		earlier.count += m.count
	}
}

func (l *messageLog) inOrder() []*message {
	return slices.SortedFunc(maps.Values(l.messages), func(a, b *message) int {
		return cmp.Or(cmp.Compare(a.seen.Start, b.seen.Start), cmp.Compare(a.text, b.text), cmp.Compare(a.kind.problemKey, b.kind.problemKey))
	})
}

func (l *messageLog) list(r *Report) []Message {
	list := []Message{}
	for _, m := range l.inOrder() {
		problem, isListed := r.problemIndexes[m.kind.problemKey]
		if !isListed {
			problem = noProblem
		}
		list = append(list, Message{
			Problem:   problem,
			Event:     m.kind.event,
			Severity:  m.kind.severity.String(),
			ErrorType: m.kind.errorType,
			Webhook:   m.kind.webhook,
			First:     clock.In(r.zone, m.seen.Start),
			Last:      clock.In(r.zone, m.seen.End),
			Count:     m.count,
			Text:      m.text,
		})
	}
	return list
}

// messages keeps when each warning, error and event of etcd came.
type messages struct {
	ignoresRequests
	problems   messageLog
	etcdEvents messageLog
	hasLog     bool
	hasEtcdLog bool
}

func newMessages() *messages {
	return &messages{problems: newMessageLog(), etcdEvents: newMessageLog()}
}

func (m *messages) addEntry(e *entry) {
	m.hasLog = m.hasLog || e.Audit == nil
	if e.problem == format.NoSeverity {
		return
	}
	added := m.problems.add(messageKind{
		problemKey: problemKey(e, problemSource(e), e.isHarmless()),
		event:      e.Event,
		severity:   e.problem,
		errorType:  e.errorType(),
		webhook:    clip.Prefix(e.Detail(attr.WebhookName).Text, clip.Long),
	}, e.at)
	if added.count == 1 {
		added.text = e.exampleWithin(2 * clip.Long)
	}
}

// addGroup finds etcd's events in any component's entries, because k3s logs them among its own.
func (m *messages) addGroup(group *pipeline.Group) {
	m.hasEtcdLog = m.hasEtcdLog || group.Origin.Service == etcd.Service
	for i := range group.Entries {
		e := &group.Entries[i]
		if !strings.HasPrefix(e.Event, "etcd.") && !strings.HasPrefix(e.Event, "kine.") {
			continue
		}
		m.hasEtcdLog = true
		if isRoutineInEtcd(e.Event) {
			continue
		}
		added := m.etcdEvents.add(messageKind{event: e.Event, severity: max(e.Severity, format.Info)}, e.When())
		if added.count == 1 {
			added.text = etcdEventText(&e.Parsed)
		}
	}
}

// etcdEventText writes an entry's message and its fields, without the header that the page shows apart.
func etcdEventText(e *format.Parsed) string {
	const most = 2 * clip.Long
	text := clip.Prefix(e.Message, 2*most)
	for _, pair := range e.Pairs {
		if len(text) > most {
			break
		}
		text += " " + clip.Prefix(pair.Key, clip.Short) + "=" + clip.Copy(pair.Value, clip.Long)
	}
	return clip.Copy(text, most)
}

// isRoutineInEtcd knows the events that every start of a member logs many times.
func isRoutineInEtcd(event string) bool {
	switch event {
	case etcd.PeerStreamOpened, etcd.PeerStreamClosed, etcd.PeerVersionUnknown, etcd.ConfigWarning:
		return true
	}
	return false
}

func (m *messages) fill(r *Report) {
	r.Activity.MessageList = MessageList{
		Messages:       m.problems.list(r),
		EtcdEvents:     m.etcdEvents.list(r),
		MessageSeconds: time.Duration(max(m.problems.width, m.etcdEvents.width)).Seconds(),
		HasLog:         m.hasLog,
		HasEtcdLog:     m.hasEtcdLog,
	}
}
