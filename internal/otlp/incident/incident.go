// Package incident writes the starts and ends of incidents as log records.
package incident

import (
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/diagnose/live"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

// Record is a change, with the resource of its cluster and the time at which it was found.
type Record struct {
	live.Change
	Resource pcommon.Map
	Observed time.Time
}

// EventName says whether the incident has started or ended.
func (r *Record) EventName() string {
	if r.Ending == "" {
		return attr.EventIncidentStarted
	}
	return attr.EventIncidentEnded
}

// Logs writes records in their order.
func Logs(records []Record) plog.Logs {
	logs := plog.NewLogs()
	var scope plog.ScopeLogs
	for i := range records {
		if i == 0 || !records[i].Resource.Equal(records[i-1].Resource) {
			scope = addScope(logs, records[i].Resource)
		}
		records[i].write(scope.LogRecords().AppendEmpty())
	}
	return logs
}

// addScope marks the scope as parsed, so that the processor in a gateway leaves its records alone.
func addScope(logs plog.Logs, attributes pcommon.Map) plog.ScopeLogs {
	resource := logs.ResourceLogs().AppendEmpty()
	attributes.CopyTo(resource.Resource().Attributes())
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(record.ScopeName)
	record.MarkParsed(resource.Resource(), scope)
	return scope
}

// IsOwn reports whether a scope holds records of incidents, which a gateway can get along with those of the logs.
func IsOwn(scope plog.ScopeLogs) bool {
	if scope.LogRecords().Len() == 0 {
		return false
	}
	name := scope.LogRecords().At(0).EventName()
	return name == attr.EventIncidentStarted || name == attr.EventIncidentEnded
}

func (r *Record) write(to plog.LogRecord) {
	at := r.Start
	severity := plog.SeverityNumberWarn
	if r.Ending != "" {
		at = r.End
		severity = plog.SeverityNumberInfo
	}
	if !at.IsZero() {
		to.SetTimestamp(pcommon.NewTimestampFromTime(at))
	}
	to.SetObservedTimestamp(pcommon.NewTimestampFromTime(r.Observed))
	to.SetEventName(r.EventName())
	to.SetSeverityNumber(severity)
	to.SetSeverityText(strings.ToUpper(severity.String()))
	to.Body().SetStr(valid(r.Summary))

	attributes := to.Attributes()
	attributes.PutStr(attr.IncidentID, r.ID)
	attributes.PutStr(attr.IncidentKind, r.Kind)
	attributes.PutStr(attr.IncidentBasis, r.Basis)
	putTime(attributes, attr.IncidentStart, r.Start)
	if r.Ending != "" {
		putTime(attributes, attr.IncidentEnd, r.End)
		attributes.PutStr(attr.IncidentEndedBy, string(r.Ending))
	}
	attributes.PutStr(attr.IncidentNextStep, valid(r.NextStep))
	describe.Text(attributes, attr.IncidentFlowSchema, valid(r.FlowSchema))
	putList(attributes, attr.IncidentCulprits, r.Culprits, func(c diagnose.Culprit) string { return c.Name })
	putList(attributes, attr.IncidentCulpritTypes, r.Culprits, func(c diagnose.Culprit) string { return c.Type })
	putList(attributes, attr.IncidentAffected, r.Affected, func(a diagnose.Affected) string { return a.Name })
	putList(attributes, attr.IncidentEvidence, r.Evidence, func(e diagnose.Evidence) string { return e.Text })
}

func putTime(to pcommon.Map, key string, at time.Time) {
	if !at.IsZero() {
		to.PutStr(key, at.Format(time.RFC3339Nano))
	}
}

func putList[Item any](to pcommon.Map, key string, items []Item, textOf func(Item) string) {
	list := to.PutEmptySlice(key)
	for _, item := range items {
		list.AppendEmpty().SetStr(valid(textOf(item)))
	}
}

// valid mends text from a log, because a backend can refuse a whole batch for one string that is not UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
