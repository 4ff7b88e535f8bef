package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This file reads audit logs with the standard library alone, so that it can check the product's answers.

type auditEvent struct {
	AuditID, Stage, Verb, RequestURI, UserAgent string

	User           struct{ Username string }
	SourceIPs      []string
	ObjectRef      struct{ Resource, Subresource, Namespace, Name, APIGroup, APIVersion string }
	ResponseStatus struct{ Code int }
	Annotations    map[string]string

	RequestReceivedTimestamp, StageTimestamp time.Time

	bytes int
}

func (e auditEvent) seconds() float64 {
	return e.StageTimestamp.Sub(e.RequestReceivedTimestamp).Seconds()
}

func (e auditEvent) agent() string { return strings.Split(e.UserAgent, "/")[0] }

func (e auditEvent) resource() string {
	path, _, _ := strings.Cut(e.RequestURI, "?")
	return cmp.Or(strings.TrimSuffix(e.ObjectRef.Resource+"/"+e.ObjectRef.Subresource, "/"), path)
}

// isLast knows that a request which fails authentication has no ResponseComplete.
func (e auditEvent) isLast() bool {
	return e.Stage == "ResponseComplete" || (e.Stage == "ResponseStarted" && e.ResponseStatus.Code == 401)
}

func gunzip(t *testing.T, path string) string {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

func readAuditEvents(t *testing.T, text string) (events []auditEvent) {
	for lines := bufio.NewScanner(strings.NewReader(text)); lines.Scan(); {
		event := auditEvent{bytes: len(lines.Bytes()) + 1}
		require.NoError(t, json.Unmarshal(lines.Bytes(), &event))
		events = append(events, event)
	}
	require.NotEmpty(t, events)
	return events
}

func where(events []auditEvent, keep func(auditEvent) bool) []auditEvent {
	return slices.DeleteFunc(slices.Clone(events), func(e auditEvent) bool { return !keep(e) })
}

func groupEvents(events []auditEvent, fieldsOf func(auditEvent) []string) map[string][]auditEvent {
	groups := map[string][]auditEvent{}
	for _, e := range events {
		key := strings.Join(fieldsOf(e), " ")
		groups[key] = append(groups[key], e)
	}
	return groups
}

func countOf(events []auditEvent) float64 { return float64(len(events)) }

func bytesOf(events []auditEvent) (bytes float64) {
	for _, e := range events {
		bytes += float64(e.bytes)
	}
	return bytes
}

func timeOf(events []auditEvent) (seconds float64) {
	for _, e := range events {
		if e.Verb != "watch" {
			seconds += e.seconds()
		}
	}
	return seconds
}

func percentileOf(events []auditEvent, percent float64) float64 {
	timed := where(events, func(e auditEvent) bool { return e.Verb != "watch" })
	if len(timed) == 0 {
		return 0
	}
	slices.SortFunc(timed, func(a, b auditEvent) int { return cmp.Compare(a.seconds(), b.seconds()) })
	return timed[int(math.Ceil(percent*float64(len(timed))/100))-1].seconds()
}

func heaviest(groups map[string][]auditEvent, weight func([]auditEvent) float64) (key string) {
	most := math.Inf(-1)
	for name, events := range groups {
		if weight(events) > most {
			key = name
			most = weight(events)
		}
	}
	return key
}

// checkFigures holds an object of the product's JSON to the events that it should sum up.
func checkFigures(t *testing.T, events []auditEvent, got object) {
	t.Helper()
	assert.InDelta(t, countOf(events), got["count"], 0, got)
	assert.InDelta(t, timeOf(events), got["seconds"], 1e-6, got)
	assert.InDelta(t, percentileOf(events, 50), got["p50_seconds"], percentileOf(events, 50)/100, got)
	assert.InDelta(t, percentileOf(events, 99), got["p99_seconds"], percentileOf(events, 99)/100, got)
}
