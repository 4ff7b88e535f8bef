package record

import (
	"encoding/json"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// ScopeName names the scope of the records and spans that this module starts.
const ScopeName = "github.com/apiserverlog/apiserverlog"

// Values of the scope attribute attr.Stage.
const (
	StageEntry  = "entry"
	StageParsed = "parsed"
)

// auditPieceNames are the values of attr.AuditPiece, by which the receiver tells the processor what to withhold.
var auditPieceNames = [...]string{entry.PartOfEvent: "event", entry.PossibleObject: "object"}

// Entries builds a batch of unparsed entries, with a resource for each origin.
func Entries(batch read.Batch, observed time.Time) plog.Logs {
	logs := plog.NewLogs()
	for _, group := range batch.Groups {
		_, scope := AddSource(logs, batch.Path, group.Origin)
		evidence, _ := json.Marshal(group.Evidence) // Numbers and bools cannot fail.
		scope.Scope().Attributes().PutStr(attr.Stage, StageEntry)
		scope.Scope().Attributes().PutStr(attr.Clock, string(evidence))

		records := scope.LogRecords()
		records.EnsureCapacity(len(group.Entries))
		for i := range group.Entries {
			e := &group.Entries[i]
			r := AddEntry(records, e, observed)
			if e.AuditPiece != entry.NoAuditPiece {
				r.Attributes().PutStr(attr.AuditPiece, auditPieceNames[e.AuditPiece])
			}
		}
	}
	return logs
}

// AddSource adds the resource and the scope of a program's entries in a file.
func AddSource(logs plog.Logs, path string, origin envelope.Origin) (plog.ResourceLogs, plog.ScopeLogs) {
	resource := logs.ResourceLogs().AppendEmpty()
	describe.Text(resource.Resource().Attributes(), attr.FilePath, path)
	PutOrigin(resource.Resource().Attributes(), origin)
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(ScopeName)
	return resource, scope
}

// AddEntry adds a record that holds an unparsed entry.
func AddEntry(records plog.LogRecordSlice, e *entry.Entry, observed time.Time) plog.LogRecord {
	r := records.AppendEmpty()
	r.SetObservedTimestamp(pcommon.Timestamp(observed.UnixNano()))
	SetEntry(r, e)
	return r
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
		describe.Int(r.Attributes(), attr.Withheld, e.Withheld)
	}
}

// PutOrigin adds to a resource what it does not say yet.
func PutOrigin(resource pcommon.Map, origin envelope.Origin) {
	put := func(key, value string) {
		if _, present := resource.Get(key); !present {
			describe.Text(resource, key, strings.ToValidUTF8(value, "\uFFFD"))
		}
	}
	put(attr.ServiceName, origin.Service)
	put(attr.ServiceInstance, origin.Instance)
	put(attr.HostName, origin.Host)
	put(attr.PodNamespace, origin.Namespace)
	put(attr.PodName, origin.Pod)
	put(attr.PodUID, origin.PodUID)
	put(attr.ContainerName, origin.Container)
}

// Stage returns how far a scope's records have come, or "" if they are raw lines.
func Stage(scope plog.ScopeLogs) string {
	stage := describe.TextOf(scope.Scope().Attributes(), attr.Stage)
	if stage == StageEntry || stage == StageParsed {
		return stage
	}
	return ""
}

// MarkParsed says of a scope that it needs no more parsing, and gives its resource a service.
func MarkParsed(resource pcommon.Resource, scope plog.ScopeLogs) {
	scope.Scope().Attributes().Remove(attr.Clock)
	scope.Scope().Attributes().PutStr(attr.Stage, StageParsed)
	PutOrigin(resource.Attributes(), envelope.Origin{Service: attr.DefaultService})
}
