package logtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Wrapper writes a UTC log of the year 2026 as some tool would.
type Wrapper struct {
	Name string
	// Line wraps one line, which was written at a time. It can return several lines.
	Line func(at time.Time, line string) string
	// Document, if set, joins the wrapped lines.
	Document func(lines []string) string
}

// Wrap applies the wrapper to a log.
func (w Wrapper) Wrap(log string) string {
	var wrapped []string
	at := time.Date(2026, 12, 25, 2, 40, 0, 0, time.UTC)
	for line := range strings.Lines(log) {
		var header klog.Header
		if _, ok := header.Parse(line); ok {
			at = time.Unix(0, header.Wall.In(2026)+123).UTC()
		}
		wrapped = append(wrapped, w.Line(at, strings.TrimSuffix(line, "\n")))
	}
	if w.Document != nil {
		return w.Document(wrapped)
	}
	return strings.Join(wrapped, "\n") + "\n"
}

const nanoLayout = "2006-01-02T15:04:05.000000000Z07:00"

func quote(s string) string {
	quoted, _ := json.Marshal(s) // A string cannot fail.
	return string(quoted)
}

func prefixed(name string, prefix func(at time.Time) string) Wrapper {
	return Wrapper{Name: name, Line: func(at time.Time, line string) string { return prefix(at) + line }}
}

func fixed(name, prefix string) Wrapper {
	return prefixed(name, func(time.Time) string { return prefix })
}

func indented(opening, closing string) func([]string) string {
	return func(lines []string) string {
		document, _ := json.MarshalIndent(json.RawMessage(opening+strings.Join(lines, ",")+closing), "", "    ")
		return string(document) + "\n"
	}
}

func aksRecord(at time.Time, line string) string {
	return fmt.Sprintf(`{"category":"kube-apiserver","operationName":"Microsoft.ContainerService/managedClusters/diagnosticLogs/Read",`+
		`"properties":{"containerID":"0a1b","log":%s,"stream":"stderr","pod":"kube-apiserver-5d8f7"},"resourceId":"/SUBSCRIPTIONS/0","time":%q}`,
		quote(line+"\n"), at.Format("2006-01-02T15:04:05.0000000Z"))
}

func gkeEntry(at time.Time, line string) string {
	var h klog.Header
	fields := fmt.Sprintf(`"jsonPayload":{"message":%s}`, quote(line))
	if message, ok := h.Parse(line); ok {
		severity := map[byte]string{'I': "INFO", 'W': "WARNING", 'E': "ERROR", 'F': "CRITICAL"}[h.Severity]
		fields = fmt.Sprintf(`"jsonPayload":{"message":%s,"pid":"%d"},"severity":%q,"sourceLocation":{"file":%q,"line":"%d"}`,
			quote(message), h.PID, severity, h.File, h.Line)
	}
	return fmt.Sprintf(`{"insertId":"a1",%s,"logName":"projects/p/logs/container.googleapis.com%%2Fapiserver",`+
		`"resource":{"type":"k8s_control_plane_component","labels":{"component_name":"apiserver"}},"timestamp":%q}`,
		fields, at.Format("2006-01-02T15:04:05.000000Z"))
}

// CRI writes a line as a container runtime does, in fragments of a size.
func CRI(fragment int, zone *time.Location) func(time.Time, string) string {
	return func(at time.Time, line string) string {
		var out strings.Builder
		stamp := at.In(zone).Format(time.RFC3339Nano)
		for ; len(line) > fragment; line = line[fragment:] {
			fmt.Fprintf(&out, "%s stderr P %s\n", stamp, line[:fragment])
		}
		return out.String() + stamp + " stderr F " + line
	}
}

// Wrappers lists the forms that must all give the same records and spans.
var Wrappers = []Wrapper{
	{Name: "CRI", Line: CRI(16<<10, time.UTC)},
	{Name: "CRI in small fragments at -04:00", Line: CRI(61, time.FixedZone("", -4*3600))},
	{Name: "Docker", Line: func(at time.Time, line string) string {
		record := func(text string) string {
			return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, quote(text), at.Format(time.RFC3339Nano))
		}
		if first, rest, ok := strings.Cut(line, ","); ok {
			return record(first) + "\n" + record(","+rest+"\n")
		}
		return record(line + "\n")
	}},
	prefixed("journald", func(at time.Time) string { return at.Format("Jan 02 15:04:05") + " node1 k3s[8982]: " }),
	prefixed("journald short-iso", func(at time.Time) string { return at.Format("2006-01-02T15:04:05-0700") + " node1 k3s[8982]: " }),
	{Name: "rsyslog", Line: func(at time.Time, line string) string {
		if strings.HasPrefix(line, "\t") {
			line = strings.ReplaceAll(line, "\t", "#011")
		}
		return at.Format(time.Stamp) + " node1 microk8s.daemon-kubelite[51200]: " + line
	}},
	{Name: "journalctl -o json", Line: func(at time.Time, line string) string {
		return fmt.Sprintf(`{"__CURSOR":"s=1","__REALTIME_TIMESTAMP":"%d","_PID":"7","SYSLOG_IDENTIFIER":"k3s","MESSAGE":%s}`, at.UnixMicro(), quote(line))
	}},
	prefixed("kubectl --timestamps", func(at time.Time) string { return at.Format(nanoLayout) + " " }),
	prefixed("kubectl --timestamps --prefix", func(at time.Time) string {
		return "[pod/kube-apiserver-n1/kube-apiserver] " + at.Format(nanoLayout) + " "
	}),
	fixed("stern", "kube-apiserver-n1 kube-apiserver "),
	fixed("stern in colour", "\x1b[32mkube-apiserver-n1\x1b[0m \x1b[36mkube-apiserver\x1b[0m "),
	fixed("stern of another pod", "demo apiserver-7f9c server "),
	prefixed("journald short-full", func(at time.Time) string { return at.Format("Mon 2006-01-02 15:04:05 MST") + " node1 k3s[8982]: " }),
	{Name: "k0s", Line: func(at time.Time, line string) string {
		return at.Format(time.Stamp) + fmt.Sprintf(" n1 k0s[9]: time=%q level=info msg=%q component=kube-apiserver stream=stderr", at.Format(time.DateTime), line)
	}},
	{Name: "grep -Hn with context", Line: func(at time.Time, line string) string {
		if klog.HasStamp(line) || strings.HasPrefix(line, "{") {
			return fmt.Sprintf("logs/a.log:%d:%s", at.Second(), line)
		}
		return fmt.Sprintf("logs/a.log-%d-%s", at.Second(), line)
	}},
	fixed("minikube", "* "),
	fixed("docker compose", "apiserver-1  | "),
	fixed("indented in Markdown", "    "),
	prefixed("aws logs tail", func(at time.Time) string {
		return at.Format("2006-01-02T15:04:05.000000-07:00") + " kube-apiserver-0a1b2c "
	}),
	{Name: "CRLF", Line: func(_ time.Time, line string) string { return line + "\r" }},
	{
		Name: "EKS subscription",
		Line: func(at time.Time, line string) string {
			return fmt.Sprintf(`{"id":"1","timestamp":%d,"message":%s}`, at.UnixMilli(), quote(line))
		},
		Document: func(lines []string) (payloads string) {
			for events := range slices.Chunk(lines, 7) { // Firehose puts nothing between payloads.
				payloads += `{"messageType":"DATA_MESSAGE","logGroup":"/aws/eks/c/cluster","logStream":"kube-apiserver-0a1b2c","logEvents":[` +
					strings.Join(events, ",") + "]}"
			}
			return payloads
		},
	},
	{
		Name: "aws logs filter-log-events",
		Line: func(at time.Time, line string) string {
			return fmt.Sprintf(`{"logStreamName":"kube-apiserver-0a1b2c","timestamp":%d,"message":%s,"ingestionTime":1,"eventId":"1"}`, at.UnixMilli(), quote(line))
		},
		Document: indented(`{"events":[`, `],"searchedLogStreams":[]}`),
	},
	{Name: "aws logs filter-log-events as text", Line: func(at time.Time, line string) string {
		return fmt.Sprintf("EVENTS\t1\t1\tkube-apiserver-0a1b2c\t%s\t%d", line, at.UnixMilli())
	}},
	{Name: "AKS storage account", Line: aksRecord},
	{Name: "AKS Event Hub", Line: aksRecord, Document: func(lines []string) string { return `{"records":[` + strings.Join(lines, ",") + "]}\n" }},
	{
		Name: "AKSControlPlane rows",
		Line: func(at time.Time, line string) string {
			return fmt.Sprintf(`{"Category":"kube-apiserver","Level":"INFO","Message":%s,"PodName":"kube-apiserver-5d8f7","Stream":"stderr","TimeGenerated":%q}`,
				quote(line), at.Format(time.RFC3339Nano))
		},
		Document: indented("[", "]"),
	},
	{Name: "GKE sink", Line: gkeEntry},
	{Name: "gcloud logging read", Line: gkeEntry, Document: indented("[", "]")},
}
