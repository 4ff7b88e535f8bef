package record

import (
	"encoding/json"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read"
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

// Entries builds a batch of unparsed entries, with a resource for each origin.
func Entries(batch read.Batch, observed time.Time) plog.Logs {
	logs := plog.NewLogs()
	for _, group := range batch.Groups {
		records := addScope(logs, group.Origin, batch.Path, group.Evidence)
		records.EnsureCapacity(len(group.Entries))
		for i := range group.Entries {
			r := records.AppendEmpty()
			r.SetObservedTimestamp(pcommon.Timestamp(observed.UnixNano()))
			SetEntry(r, &group.Entries[i])
		}
	}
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
		if p.Parse(r, &c, clock.Stamp{UnixNano: int64(r.Timestamp())}) == format.FormUnknown && notUnderstood != nil {
			notUnderstood(r.Body().Str())
		}
	}
	MarkParsed(resource, scope)
}
