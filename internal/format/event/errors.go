package event

import (
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// OtherError is the error.type of a cause that ErrorTypes does not list.
const OtherError = "_OTHER"

// ErrorType is a value of error.type, and the texts that show it.
type ErrorType struct {
	Name  string
	Texts []string
}

// ErrorTypes lists the types in order of precedence. The specific ones come first,
// because the text of an error often includes a vaguer one.
var ErrorTypes = []ErrorType{
	{"connection_refused", []string{"connection refused"}},
	{"no_endpoints", []string{"no endpoints available"}},
	{"service_not_found", []string{`: service "`}},
	{"etcd_timeout", []string{"etcdserver: request timed out"}},
	{"etcd_leader_changed", []string{"etcdserver: leader changed"}},
	{"etcd_no_leader", []string{"etcdserver: no leader"}},
	{"etcd_too_many_requests", []string{"etcdserver: too many requests"}},
	{"etcd_request_too_large", []string{"etcdserver: request is too large"}},
	{"etcd_out_of_space", []string{"database space exceeded"}},
	{"compacted", []string{"has been compacted", "too old resource version"}},
	{"storage_initializing", []string{"storage is (re)initializing"}},
	{"database_locked", []string{"database is locked"}},
	{"undecryptable", []string{"no matching prefix found", "no matching key was found"}},
	{"disk_full", []string{"no space left on device"}},
	{"no_such_file", []string{"no such file or directory"}},
	// x509 starts with the same words for both ends of a certificate's life, so this comes before certificate_expired.
	{"not_yet_valid", []string{" is before ", "not valid yet", "used before issued", "issued in the future", "before the nbf"}},
	{"token_expired", []string{"token has expired", "Token has expired", "token is expired"}},
	{"token_invalidated", []string{"token has been invalidated", "Token has been invalidated"}},
	{"oidc", []string{"oidc: "}},
	{"certificate_expired", []string{"certificate has expired"}},
	{"certificate", []string{"x509: ", "bad certificate", "unknown certificate"}},
	{"dns", []string{"no such host", "server misbehaving"}},
	{"unreachable", []string{"no route to host", "network is unreachable", "No agent available"}},
	{"timeout", []string{"deadline exceeded", "DeadlineExceeded", "deadlineExceededError", "Handler timeout", "i/o timeout", "Client.Timeout", "handshake timeout", "timed out"}},
	{"canceled", []string{"context canceled", "request canceled", "operation was canceled"}},
	{"tls", []string{"tls: "}},
	{"connection_closed", []string{
		"broken pipe", "connection reset", "stream closed", "client disconnected", "closed network connection", "connection lost", "EOF",
	}},
	{"too_many_requests", []string{"too many requests"}},
	{"unavailable", []string{"service unavailable", "unable to handle the request", ": 503"}},
	{"server_error", []string{"an error on the server"}},
	{"conflict", []string{"the object has been modified"}},
	{"forbidden", []string{"is forbidden", ": 403"}},
	// The apiserver also prints this when the authenticator is down, so any other cause comes first.
	{"invalid_token", []string{"invalid bearer token"}},
	{"not_found", []string{"not found", "could not find the requested resource"}},
}

// ErrorTypeOf returns the error.type of a Go error. Its innermost reason decides,
// and the errors around that reason count only if it has no type.
func ErrorTypeOf(errorText string) string {
	// Some texts in ErrorTypes start with the colon before a link.
	inner := typeIn(linkSeparator + innermost(errorText))
	// A missing role is the reason why a request is forbidden, but it is the refusal that matters.
	if inner != OtherError && inner != "not_found" {
		return inner
	}
	if outer := typeIn(errorText); outer != OtherError {
		return outer
	}
	return inner
}

// typeIn returns the first type that has one of its texts anywhere in text.
func typeIn(text string) string {
	for _, t := range ErrorTypes {
		for _, mark := range t.Texts {
			if strings.Contains(text, mark) {
				return t.Name
			}
		}
	}
	return OtherError
}

// isContextError reports whether a message is nothing but the error of a context that has ended.
func isContextError(message string) bool {
	return message == "context canceled" || message == "context deadline exceeded"
}

// isEtcdError reports whether the innermost reason of an error is one of etcd's known ones.
func isEtcdError(text string) bool {
	return strings.Contains(text, "etcdserver: ") && strings.HasPrefix(ErrorTypeOf(text), "etcd_")
}

func readError(m *Match, value string) { m.addText(attr.ErrorType, ErrorTypeOf(value)) }

// readAuditError reads only the first line. The lost events follow it, and clients choose much of their text.
func readAuditError(m *Match, value string) {
	firstLine, _, _ := strings.Cut(value, "\n")
	readError(m, firstLine)
}

// readCallError also finds the URL in `Post "https://host:443/path": reason`. Old versions leave it unquoted.
func readCallError(m *Match, value string) {
	start := strings.Index(value, "https://")
	if start < 0 {
		readError(m, value)
		return
	}
	url := value[start:]
	reason := ""
	if end := strings.IndexByte(url, ' '); end >= 0 {
		// The reason keeps the colon before it, because some texts in ErrorTypes start with one.
		reason = url[end-1:]
		url = strings.TrimRight(url[:end], `":`)
	}
	// The URL is left out here, because it can hold any text.
	readError(m, reason)
	authority, _, _ := strings.Cut(url[len("https://"):], "/")
	host, port := apiurl.SplitAddress(authority)
	m.addText(attr.URLFull, url)
	m.addText(attr.ServerAddress, host)
	m.addInt(attr.ServerPort, port)
}

// readSocketError also finds both addresses in `write tcp 10.0.0.1:49200->10.0.0.2:10250: ...`.
func readSocketError(m *Match, value string) {
	readError(m, value)
	_, after, _ := strings.Cut(value, " tcp ")
	ends, _, _ := strings.Cut(after, ": ")
	if local, remote, ok := strings.Cut(ends, "->"); ok {
		m.Attributes = append(m.Attributes, Attribute{Key: "apiserver.addresses", Kind: List, List: []string{local, remote}})
	}
}

// readAuthError also finds the serial number of a client certificate that was refused.
func readAuthError(m *Match, value string) {
	readError(m, value)
	_, after, _ := strings.Cut(value, "verifying certificate SN=")
	serial, _, _ := strings.Cut(after, ",")
	m.addText("apiserver.certificate.serial", serial)
}

// readRejection reads a StatusError in Go syntax:
//
//	&errors.StatusError{ErrStatus:v1.Status{Status:"Failure", Message:"no", Reason:"", Code:403}}
func readRejection(m *Match, value string) {
	m.addText(attr.ErrorType, "denied")
	_, after, _ := strings.Cut(value, " Message:")
	message, after, _ := klog.CutQuoted(after)
	m.addText(attr.StatusMessage, message)
	if i := strings.LastIndex(after, "Code:"); i >= 0 {
		code, _ := strconv.Atoi(strings.TrimRight(after[i+len("Code:"):], "}"))
		m.addInt(attr.StatusCode, code)
	}
}
