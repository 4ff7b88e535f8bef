package envelope

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

// members are a JSON object's by name.
type members map[string]gjson.Result

// jsonWrappers each read one kind of record. Its Text can hold several lines.
var jsonWrappers = [...]func(members) (Line, bool){fromDocker, fromJournal, fromCloudWatch, fromAKS, fromGKE}

// listKeys name the arrays in which exports hold their records.
var listKeys = [...]string{"logEvents", "events", "records", "items"}

// documentMarks are keys of which an export shows one early.
var documentMarks = [...]string{
	`"log"`, `"MESSAGE"`, `"__CURSOR"`, `"logEvents"`, `"messageType"`, `"logStreamName"`, `"events"`, `"records"`, `"properties"`,
	`"Message"`, `"insertId"`, `"jsonPayload"`, `"textPayload"`, `"logName"`, `"auditID"`, `"ingestionTime"`, `"logStream"`, `"ts"`,
}

// MayBeDocument is a cheap look at whether JSON that starts s could be a wrapper.
func MayBeDocument(s string) bool {
	if s == "" || s[0] != '{' && s[0] != '[' || StartsJSONEntry(s) {
		return false
	}
	head := s[:min(len(s), 4096)]
	if opening := strings.TrimLeft(head[1:], " \t\r\n"); opening == "" || opening[0] != '"' && opening[0] != '{' {
		return false
	}
	for _, mark := range documentMarks {
		if strings.Contains(head, mark) {
			return true
		}
	}
	return false
}

// CutDocument reads the JSON document that starts s: one wrapped line, or an
// export of many. It returns none and all of s if that is no wrapper.
func CutDocument(s string) (lines []Line, rest string) {
	n, _ := jsontext.Span(s)
	if n < 0 {
		return nil, s
	}
	document, ok := jsontext.Parse(s[:n])
	if !ok {
		return nil, s
	}
	list, stream := document, ""
	if document.IsObject() {
		m := members(document.Map())
		if line, ok := fromRecord(m, document); ok {
			return []Line{line}, s[n:]
		}
		list, stream = m.list(), m["logStream"].Str
	}
	understood := false
	list.ForEach(func(_, element gjson.Result) bool {
		line, ok := fromElement(element)
		if ok && stream != "" {
			line.Origin = OfLogStream(stream)
		}
		lines, understood = append(lines, line), understood || ok
		return true
	})
	if !understood {
		return nil, s
	}
	return lines, s[n:]
}

func (m members) list() gjson.Result {
	for _, key := range listKeys {
		if m[key].IsArray() {
			return m[key]
		}
	}
	return gjson.Result{}
}

// fromElement reads one record of an export. One of an unknown shape becomes a line as it is.
func fromElement(element gjson.Result) (Line, bool) {
	if element.IsObject() {
		if line, ok := fromRecord(element.Map(), element); ok {
			return line, true
		}
	}
	return Line{Text: oneLine(element), Wrapped: true}, false
}

func fromRecord(m members, record gjson.Result) (Line, bool) {
	// An audit event or a JSON entry, as an audit webhook or jq prints them.
	if m["auditID"].Exists() && m["stage"].Exists() || m["ts"].Exists() && m["msg"].Exists() {
		return Line{Text: oneLine(record), Wrapped: true}, true
	}
	for _, read := range jsonWrappers {
		if line, ok := read(m); ok {
			line.Text, line.Wrapped = strings.TrimSuffix(line.Text, "\n"), true
			unwrapK0s(&line)
			return line, true
		}
	}
	return Line{}, false
}

func oneLine(value gjson.Result) string {
	if !strings.Contains(value.Raw, "\n") {
		return value.Raw
	}
	return value.Get("@ugly").Raw
}

func (m members) text(key string) (string, bool) {
	return m[key].Str, m[key].Type == gjson.String
}
