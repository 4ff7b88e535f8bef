package envelope

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
)

// fromGKE reads a LogEntry of Cloud Logging. GKE has moved the klog header into
// fields; it is put back, so that the line is read like any other.
func fromGKE(m members) (Line, bool) {
	payload := members(m["jsonPayload"].Map())
	text, ok := payload.text("message")
	if !ok {
		text, ok = m.text("textPayload")
	}
	if !ok {
		return Line{}, false
	}
	line := Line{Text: text, Time: ParseTime(m["timestamp"].Str), Origin: gkeOrigin(m)}
	location := m["sourceLocation"]
	file := location.Get("file").Str
	if file != "" && line.Time != 0 && lacksHeader(text) {
		severity := severityLetter(m["severity"].Str)
		stamp := time.Unix(0, line.Time).UTC().Format("0102 15:04:05.000000")
		line.Text = fmt.Sprintf("%c%s %7d %s:%d] %s", severity, stamp, payload["pid"].Uint(), file, location.Get("line").Uint(), text)
	}
	return line, true
}

// lacksHeader reports whether text has no klog header, and is not one of a block's later lines, which never had one.
func lacksHeader(text string) bool {
	_, rest, numbered := traceblock.CutNumber(text)
	continuesBlock := numbered && !traceblock.Opens(rest)
	return !klog.HasStamp(text) && !continuesBlock
}

func gkeOrigin(m members) Origin {
	labels := members(m["resource"].Get("labels").Map())
	if container := labels["container_name"].Str; container != "" {
		return InContainer(labels["namespace_name"].Str, labels["pod_name"].Str, container)
	}
	_, logID, _ := strings.Cut(m["logName"].Str, "container.googleapis.com%2F")
	service := cmp.Or(labels["component_name"].Str, logID)
	if service == "apiserver" || service == "scheduler" || service == "controller-manager" {
		service = "kube-" + service
	}
	return Origin{
		Service: service,
		Host:    m["labels"].Get(`compute\.googleapis\.com/resource_name`).Str,
		Writer:  labels["component_location"].Str,
	}
}

func severityLetter(severity string) byte {
	switch severity {
	case "WARNING":
		return 'W'
	case "ERROR":
		return 'E'
	case "CRITICAL", "ALERT", "EMERGENCY":
		return 'F'
	}
	return 'I'
}
