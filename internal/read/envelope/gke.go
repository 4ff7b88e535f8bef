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
		if text, ok = m.text("textPayload"); !ok {
			return Line{}, false
		}
	}
	line := Line{Text: text, Time: ParseTime(m["timestamp"].Str), Origin: gkeOrigin(m)}
	_, rest, inBlock := traceblock.CutNumber(text)
	place := m["sourceLocation"]
	if file := place.Get("file").Str; file != "" && line.Time != 0 && !klog.HasStamp(text) && (!inBlock || traceblock.Opens(rest)) {
		line.Text = fmt.Sprintf("%c%s %7d %s:%d] %s", severityLetter(m["severity"].Str),
			time.Unix(0, line.Time).UTC().Format("0102 15:04:05.000000"), payload["pid"].Uint(), file, place.Get("line").Uint(), text)
	}
	return line, true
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
	return Origin{Service: service, Writer: labels["component_location"].Str, Host: m["labels"].Get(`compute\.googleapis\.com/resource_name`).Str}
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
