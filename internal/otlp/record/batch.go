package record

import (
	"encoding/json"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// ScopeName names the scope of the records and spans that this module starts.
const ScopeName = "github.com/apiserverlog/apiserverlog"

// DefaultService is the service of a source that names no other.
const DefaultService = "kube-apiserver"

// Values of the scope attribute attr.Stage.
const (
	StageEntry  = "entry"
	StageParsed = "parsed"
)

// File is where a batch of entries was read.
type File struct {
	Path   string
	Origin envelope.Origin
}

// FileAt describes a file by its path, which is "" for standard input.
func FileAt(path string) File {
	path = strings.ToValidUTF8(path, "\uFFFD")
	return File{Path: path, Origin: envelope.FromPath(path)}
}

// Entries builds a batch of unparsed entries, with a resource for each origin.
// c is the file's clock before the first of them; it is moved past the last.
func Entries(entries []entry.Entry, file File, c *clock.Clock, observed time.Time) plog.Logs {
	logs := plog.NewLogs()
	var records plog.LogRecordSlice
	byOrigin := map[envelope.Origin]plog.LogRecordSlice{}
	follow := follower{clock: c}
	for i := range entries {
		e := &entries[i]
		if i == 0 || !e.Origin.Same(&entries[i-1].Origin) {
			origin, known := e.Origin, false
			origin.Writer = ""
			if records, known = byOrigin[origin]; !known {
				follow.catchUp()
				records = addScope(logs, origin.Within(file.Origin), file.Path, c.Evidence)
				byOrigin[origin] = records
			}
			if i == 0 {
				records.EnsureCapacity(len(entries))
			}
		}
		r := records.AppendEmpty()
		r.SetObservedTimestamp(pcommon.Timestamp(observed.UnixNano()))
		SetEntry(r, e)
		follow.see(e)
	}
	follow.catchUp()
	return logs
}

// SetEntry makes a record hold an unparsed entry. Its timestamp is the wrapper's.
func SetEntry(r plog.LogRecord, e *entry.Entry) {
	r.Body().SetStr(e.Text)
	if e.Time != 0 {
		r.SetTimestamp(pcommon.Timestamp(e.Time))
	}
	if e.Prefix != "" || e.Incomplete || e.Limit != "" {
		describe.Text(r.Attributes(), attr.Prefix, strings.ToValidUTF8(e.Prefix, "\uFFFD"))
		describe.Damage(r.Attributes(), e.Incomplete, e.Limit)
	}
}

// follower keeps a file's clock in step with its entries, without parsing them.
type follower struct {
	clock *clock.Clock
	// dated is the last entry that prints a full date. It is read only when the date matters.
	dated string
}

func (f *follower) see(e *entry.Entry) {
	if klog.HasStamp(e.Text) {
		if day := klog.Day(e.Text); !f.clock.IsOn(day) && day.Exists() {
			f.catchUp()
			f.clock.Advance(day)
		}
	}
	if e.Dated {
		f.dated = e.Text
	}
}

func (f *follower) catchUp() {
	if date, ok := entry.FullDate(f.dated); ok {
		f.clock.Learn(date)
	}
	f.dated = ""
}

func addScope(logs plog.Logs, origin envelope.Origin, path string, evidence clock.Evidence) plog.LogRecordSlice {
	resource := logs.ResourceLogs().AppendEmpty()
	describe.Text(resource.Resource().Attributes(), attr.FilePath, path)
	PutOrigin(resource.Resource().Attributes(), origin)
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(ScopeName)
	scope.Scope().Attributes().PutStr(attr.Stage, StageEntry)
	encoded, _ := json.Marshal(evidence) // Numbers and bools cannot fail.
	scope.Scope().Attributes().PutStr(attr.Clock, string(encoded))
	return scope.LogRecords()
}

// PutOrigin adds to a resource what it does not say yet.
func PutOrigin(resource pcommon.Map, o envelope.Origin) {
	for _, a := range [...][2]string{
		{attr.ServiceName, o.Service}, {attr.ServiceInstance, o.Instance}, {attr.HostName, o.Host},
		{attr.PodNamespace, o.Namespace}, {attr.PodName, o.Pod}, {attr.PodUID, o.PodUID}, {attr.ContainerName, o.Container},
	} {
		if _, present := resource.Get(a[0]); !present {
			describe.Text(resource, a[0], strings.ToValidUTF8(a[1], "\uFFFD"))
		}
	}
}

// Stage returns how far a scope's records have come, or "" if they are raw lines.
func Stage(scope plog.ScopeLogs) string {
	stage, ok := scope.Scope().Attributes().Get(attr.Stage)
	if ok && (stage.Str() == StageEntry || stage.Str() == StageParsed) {
		return stage.Str()
	}
	return ""
}

// MarkParsed says of a scope that it needs no more parsing, and gives its resource a service.
func MarkParsed(resource pcommon.Resource, scope plog.ScopeLogs) {
	scope.Scope().Attributes().Remove(attr.Clock)
	scope.Scope().Attributes().PutStr(attr.Stage, StageParsed)
	PutOrigin(resource.Attributes(), envelope.Origin{Service: DefaultService})
}

// ParseEntries parses, in place, a scope that Entries built. notUnderstood may be nil.
func (p *Parser) ParseEntries(resource pcommon.Resource, scope plog.ScopeLogs, settings clock.Settings, now time.Time, notUnderstood func(text string)) {
	c := clock.Clock{Settings: settings, Now: now}
	encoded, ok := scope.Scope().Attributes().Get(attr.Clock)
	if !ok || json.Unmarshal([]byte(encoded.Str()), &c.Evidence) != nil || !c.Valid() {
		c.Evidence = clock.Guess(now)
	}
	for _, r := range scope.LogRecords().All() {
		if reached, ok := r.Attributes().Get(attr.Limit); ok {
			p.Stats.Reach(limit.Known(reached.Str()))
		}
		if p.Parse(r, &c, clock.Stamp{UnixNano: int64(r.Timestamp())}) == FormUnknown && notUnderstood != nil {
			notUnderstood(r.Body().Str())
		}
	}
	MarkParsed(resource, scope)
}
