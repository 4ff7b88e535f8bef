package apiserverincidentsconnector

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// This file makes up logs, for what no recording is long enough to show.

const (
	serverLog = "/var/log/kube-apiserver.log"
	auditLog  = "/var/log/audit.log"
)

// batchOf parses entries as the processor does.
func batchOf(path string, entries ...string) plog.Logs {
	logs := plog.NewLogs()
	resource, scope := record.AddSource(logs, path, envelope.FromPath(path))
	var parser record.Parser
	dates := clock.Clock{Evidence: clock.Guess(time.Now()), Now: time.Now()}
	for _, text := range entries {
		r := scope.LogRecords().AppendEmpty()
		r.Body().SetStr(text)
		parser.Parse(r, &dates, clock.Stamp{})
	}
	record.MarkParsed(resource.Resource(), scope)
	return logs
}

// with sets an attribute of a batch's resource.
func with(logs plog.Logs, key, value string) plog.Logs {
	logs.ResourceLogs().At(0).Resource().Attributes().PutStr(key, value)
	return logs
}

func inFile(logs plog.Logs, path string) plog.Logs { return with(logs, attr.FilePath, path) }

func klogLine(severity string, at time.Time, message string) string {
	return severity + at.UTC().Format("0102 15:04:05.000000") + "       1 server.go:1] " + message
}

func webhookFailure(at time.Time, webhook string) string {
	return klogLine("W", at, fmt.Sprintf(`Failed calling webhook, failing closed %s: failed calling webhook %[1]q: failed to call webhook: `+
		`Post "https://%[1]s/admit": dial tcp 10.0.0.7:443: connect: connection refused`, webhook))
}

// webhookFailures is the least that makes an incident, and ends at a time.
func webhookFailures(end time.Time, webhook string) plog.Logs {
	var lines []string
	for i := range 5 {
		lines = append(lines, webhookFailure(end.Add(time.Duration(i-4)*time.Second), webhook))
	}
	return batchOf(serverLog, lines...)
}

func auditEvent(end time.Time, user string, status int) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	stage := "ResponseComplete"
	if status == http.StatusUnauthorized {
		stage = "ResponseStarted"
	}
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s-%d","stage":%q,"requestURI":"/api/v1/namespaces/a/configmaps/b",`+
		`"verb":"get","user":{"username":%q},"sourceIPs":["10.0.0.9"],"userAgent":"agent/1.0","responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`,
		strings.ToLower(user), end.UnixMicro(), stage, user, status, end.Add(-2*time.Millisecond).UTC().Format(layout), end.UTC().Format(layout))
}

// auditEvents has a number of requests, at even steps up to a time.
func auditEvents(end time.Time, count int, step time.Duration, user string, status int) plog.Logs {
	var lines []string
	for i := range count {
		lines = append(lines, auditEvent(end.Add(time.Duration(i+1-count)*step), user, status))
	}
	return batchOf(auditLog, lines...)
}

// run lets time pass with a healthy request at every step, and with what else a function logs.
func (c *bothOutputs) run(length, step time.Duration, also func(now time.Time) plog.Logs) {
	for range length / step {
		wait(step)
		c.consume(auditEvents(time.Now(), 1, 0, "reader", http.StatusOK))
		if also != nil {
			c.consume(also(time.Now()))
		}
	}
}

func (c *bothOutputs) runCalmly(length time.Duration) { c.run(length, 5*time.Second, nil) }

func (c *bothOutputs) runWithDeadWebhook(length time.Duration, webhook string) {
	c.run(length, time.Second, func(now time.Time) plog.Logs { return batchOf(serverLog, webhookFailure(now, webhook)) })
}
