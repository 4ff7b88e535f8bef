package etcd

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

// readRequestField reads the fields of a slow request or a trace.
func (m *Match) readRequestField(name, value string) {
	switch name {
	case "prefix":
		m.setText(Operation, operationOfPrefix(value))
	case "operation":
		m.setText(Operation, value)
	case "response type":
		m.setText(Operation, operationOfMethod(value))
	case "request", "request content":
		m.readRequest(value)
	case "quoted-read":
		m.setText(Operation, OperationRange)
		m.readRequest(unescape(value))
	case "quoted-write":
		m.setText(Operation, OperationTransaction)
		m.readRequest(unescape(value))
	case "response", "result":
		m.readResponse(value)
	case "response count":
		m.setCount(ResponseCount, value)
	case "response size":
		m.setCount(ResponseSize, value)
	case "detail":
		m.readTraceDetail(value)
	case "steps":
		m.readLongestStep(value)
	}
}

// operationOfPrefix reads `read-only range ` or `read-only txn `. A write has no prefix.
func operationOfPrefix(prefix string) string {
	if strings.HasPrefix(prefix, "read-only") {
		return OperationRange
	}
	return OperationTransaction
}

// operationOfMethod spells `/etcdserverpb.KV/DeleteRange` as a trace does, `delete_range`.
func operationOfMethod(path string) string {
	method := path[strings.LastIndexByte(path, '/')+1:]
	switch method {
	case "Range":
		return OperationRange
	case "Txn":
		return OperationTransaction
	}
	var name strings.Builder
	afterLower := false
	for _, r := range method {
		if afterLower && unicode.IsUpper(r) {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(r))
		afterLower = unicode.IsLower(r)
	}
	return name.String()
}

// unescape undoes the quoting that the text format puts around a request.
func unescape(quoted string) string {
	text, err := strconv.Unquote(`"` + quoted + `"`)
	if err != nil {
		return quoted
	}
	return text
}

// readRequest reads the first key of a request in protobuf's text format, and the range's end that follows it:
//
//	key:"/registry/pods/" range_end:"/registry/pods0" limit:500
//	header:<ID:7 > txn:<compare:<target:MOD key:"/registry/pods/shop/web" mod_revision:309 > ...
func (m *Match) readRequest(request string) {
	_, rest, _ := strings.Cut(request, `key:"`)
	key, rest := cutAtQuote(rest)
	m.setText(Key, key)
	rest, isRange := strings.CutPrefix(strings.TrimLeft(rest, " "), `range_end:"`)
	if isRange {
		end, _ := cutAtQuote(rest)
		m.setText(RangeEnd, end)
	}
}

// cutAtQuote splits s at its first quote that is not escaped. Both parts are empty if there is none.
func cutAtQuote(s string) (before, after string) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return s[:i], s[i+1:]
		}
	}
	return "", ""
}

// readResponse reads `range_response_count:1 size:248`, or the text format's `error:context canceled`.
func (m *Match) readResponse(response string) {
	if text, failed := strings.CutPrefix(response, "error:"); failed {
		m.readError(text)
		return
	}
	for word := range strings.FieldsSeq(response) {
		name, number, _ := strings.Cut(word, ":")
		switch name {
		case "range_response_count":
			m.setCount(ResponseCount, number)
		case "size":
			m.setCount(ResponseSize, number)
		}
	}
}

// readTraceDetail reads `{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:3; }`.
func (m *Match) readTraceDetail(detail string) {
	for field := range strings.SplitSeq(strings.TrimPrefix(detail, "{"), "; ") {
		name, value, _ := strings.Cut(field, ":")
		switch name {
		case "range_begin", "key":
			m.setText(Key, value)
		case "range_end":
			m.setText(RangeEnd, value)
		case "response_count":
			m.setCount(ResponseCount, value)
		}
	}
}

// readLongestStep reads a JSON list of steps.
func (m *Match) readLongestStep(steps string) {
	var longestName string
	var longest time.Duration
	gjson.Parse(steps).ForEach(func(_, step gjson.Result) bool {
		name, length := parseStep(step.Str)
		if length > longest {
			longestName = name
			longest = length
		}
		return true
	})
	if longestName != "" {
		m.setText(Step, longestName)
		m.setDuration(StepDuration, longest)
	}
}

// parseStep reads `trace[7] 'process raft request' {fields} (duration: 1.8s)`. The length is 0 if it cannot be read.
func parseStep(step string) (name string, length time.Duration) {
	const lengthLabel = "(duration: "
	_, rest, _ := strings.Cut(step, "'")
	name, rest, _ = strings.Cut(rest, "' ")
	start := strings.LastIndex(rest, lengthLabel)
	if start < 0 {
		return "", 0
	}
	length, _ = time.ParseDuration(strings.TrimSuffix(rest[start+len(lengthLabel):], ")"))
	return name, length
}
