// Package listing writes requests, or groups of them, as a table, JSON lines or CSV.
package listing

import (
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// column is one field of a request. Its value is text, which for a number or a flag is also its JSON.
type column struct {
	name   string
	isText bool
	value  func(r *request.Request, zone *time.Location) string
}

func text(name string, value func(r *request.Request) string) column {
	return column{name: name, isText: true, value: func(r *request.Request, _ *time.Location) string { return value(r) }}
}

func literal(name string, value func(r *request.Request) string) column {
	c := text(name, value)
	c.isText = false
	return c
}

// timeLayout has a fixed number of digits, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

// The columns that both requests and groups can have.
var (
	userColumn      = text("user", func(r *request.Request) string { return r.User })
	verbColumn      = text("verb", func(r *request.Request) string { return r.Verb })
	resourceColumn  = text("resource", func(r *request.Request) string { return r.QualifiedResource() })
	namespaceColumn = text("namespace", func(r *request.Request) string { return r.Namespace })
	nameColumn      = text("name", func(r *request.Request) string { return r.Object })
	statusColumn    = literal("status", func(r *request.Request) string { return strconv.Itoa(r.Status) })
	agentColumn     = text("agent", func(r *request.Request) string { return r.Agent })
	addressColumn   = text("address", func(r *request.Request) string { return r.Address })
	causeColumn     = text("cause", causeOf)
	priorityColumn  = text("priority_level", func(r *request.Request) string { return r.PriorityLevel })
	serverColumn    = text("server", func(r *request.Request) string { return r.Server })
)

// requestColumns are a request's fields, in the order of JSON and CSV. New ones go last.
var requestColumns = []column{
	text("audit_id", func(r *request.Request) string { return r.AuditID }),
	{name: "start", isText: true, value: func(r *request.Request, zone *time.Location) string {
		return clock.In(zone, r.Start).Format(timeLayout)
	}},
	literal("seconds", secondsOf),
	userColumn, verbColumn, resourceColumn, namespaceColumn, nameColumn, statusColumn,
	text("api_group", func(r *request.Request) string { return r.Group }),
	text("uri", func(r *request.Request) string { return strings.TrimSuffix(r.Path+"?"+r.Query, "?") }),
	agentColumn, addressColumn,
	text("impersonated_user", func(r *request.Request) string { return r.Impersonated }),
	literal("long_running", func(r *request.Request) string { return strconv.FormatBool(r.LongRunning) }),
	causeColumn,
	text("webhook", func(r *request.Request) string { return r.Webhook }),
	priorityColumn,
	text("message", func(r *request.Request) string { return r.StatusMessage }),
	literal("deprecated", func(r *request.Request) string { return strconv.FormatBool(r.Deprecated) }),
	text("removed_release", func(r *request.Request) string { return r.RemovedRelease }),
	text("trace_id", traceIDOf),
	serverColumn,
	text("file", func(r *request.Request) string { return r.Place.File }),
	literal("line", func(r *request.Request) string { return strconv.Itoa(r.Place.Line) }),
}

// groupColumns are the fields that requests can be grouped by.
var groupColumns = []column{
	userColumn, text("client", profile.ClientOf), agentColumn, addressColumn,
	verbColumn, resourceColumn, namespaceColumn, nameColumn, text("call", profile.CallOf),
	statusColumn, causeColumn, priorityColumn, serverColumn,
}

// secondsOf is empty if the length is unknown, which JSON writes as null.
func secondsOf(r *request.Request) string {
	if r.LacksLength {
		return ""
	}
	return number(r.Length().Seconds())
}

// causeOf is empty for a fast request whose entries name no layer, of which there is nothing to explain.
func causeOf(r *request.Request) string {
	if r.Cause() == cause.Unknown && !r.IsSlow() {
		return ""
	}
	return r.Cause().String()
}

// traceIDOf is empty for a fast request with no audit id, which has no trace.
func traceIDOf(r *request.Request) string {
	if r.TraceID == [16]byte{} {
		return ""
	}
	return hex.EncodeToString(r.TraceID[:])
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// maxValueBytes bounds one value of a row.
const maxValueBytes = 5 * clip.Long

// row is the values of a request's columns. It shares no memory with the request's batch.
type row struct {
	start  int64
	values []string
	bytes  int
}

func newRow(r *request.Request, columns []column, zone *time.Location) row {
	added := row{start: r.Start, values: make([]string, len(columns))}
	length := 0
	for i, c := range columns {
		value := c.value(r, zone)
		if len(value) > maxValueBytes {
			value = clip.Copy(value, maxValueBytes)
		}
		added.values[i] = value
		length += len(value)
	}
	// One copy for all values costs less than one for each.
	var copies strings.Builder
	copies.Grow(length)
	for i, value := range added.values {
		copies.WriteString(value)
		added.values[i] = copies.String()[copies.Len()-len(value):]
	}
	const stringHeaderBytes = 16
	added.bytes = length + stringHeaderBytes*len(columns)
	return added
}
