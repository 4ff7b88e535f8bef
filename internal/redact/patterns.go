package redact

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/redact/word"
)

// longestAddress is the length of an IPv6 address with a port.
const longestAddress = 52

var (
	arn   = regexp.MustCompile(`^arn:[^\s"'\\,()\[\]…]*[[:alnum:]]`)
	email = regexp.MustCompile(`^[\w.+'-]{1,64}@[\w.-]*[[:alnum:]]`)
	// moduleVersion follows a module's name in a stack trace, and is no e-mail address.
	moduleVersion = regexp.MustCompile(`^@v\d+\.\d`)
	// byteList is how Go prints the bytes of a text.
	byteList = regexp.MustCompile(`^\d{2,3}((, ?| )\d{1,3}){7,}\b`)
	// hexGroups is a hardware address, a fingerprint, or what is left of an IPv6 address that was cut.
	hexGroups = regexp.MustCompile(`^[[:xdigit:]]{1,4}(::?[[:xdigit:]]{1,4}){3,}\b`)

	uuid     = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	hexID    = regexp.MustCompile(`^[[:xdigit:]-]{7,}$`)
	hostName = regexp.MustCompile(`^([a-z0-9-]+\.)+[a-z]{2,}$`)
	fileName = regexp.MustCompile(`\.(log|txt|jsonl?|gz|go|html|yaml|crt|key|pem|sock)$`)
)

// patternAt returns the name of several words that text starts with, if its shape gives it away.
func patternAt(text string) piece {
	if found := addressAt(text); found.text != "" {
		return found
	}
	if strings.HasPrefix(text, "arn:") {
		return piece{text: arn.FindString(text), kind: user}
	}
	rest := text[word.Length(text):]
	switch {
	case rest == "" || len(rest) == len(text):
		return piece{}
	case moduleVersion.MatchString(rest):
		return piece{}
	case strings.IndexByte("@+'", rest[0]) >= 0:
		return piece{text: email.FindString(text), kind: user}
	case rest[0] == ':':
		return piece{text: hexGroups.FindString(text), kind: address}
	case text[0] <= '9':
		return piece{text: byteList.FindString(text), kind: other}
	}
	return piece{}
}

// addressAt returns the IP address that text starts with.
func addressAt(text string) piece {
	text = text[:min(len(text), longestAddress)]
	run := text[:len(text)-len(strings.TrimLeft(text, "0123456789abcdefABCDEF.:"))]
	if strings.Count(run, ".") < 3 && strings.Count(run, ":") < 2 {
		return piece{}
	}
	// A port or a full stop can follow.
	for length := len(run); length > len("::"); length = strings.LastIndexAny(run[:length], ".:") {
		ip, err := netip.ParseAddr(run[:length])
		switch {
		case err != nil || word.Length(text[length-1:]) > 1:
		case ip.IsUnspecified():
			return piece{text: run[:length]}
		case ip.IsLoopback():
			return piece{text: run[:length], kind: loopback}
		default:
			return piece{text: run[:length], kind: address}
		}
	}
	return piece{}
}

// kindByShape labels a word of which nothing else is known.
func kindByShape(w string) kind {
	switch {
	case hexID.MatchString(w):
		return id
	case hostName.MatchString(w) && !fileName.MatchString(w):
		return host
	}
	return other
}
