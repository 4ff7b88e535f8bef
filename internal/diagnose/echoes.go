package diagnose

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// An error often repeats what someone else chose: a name, a URL, a token's claim or a webhook's answer.
// This file tells the server's own words from those, so that they cannot pass for a signature.

const (
	admissionMark  = `failed calling webhook "`
	conversionMark = "conversion webhook for "
	denialMark     = " denied the request"
	// maxQuoteDepth bounds the errors that are read out of each other's quotes.
	maxQuoteDepth = 3
)

// says reports whether the server's own words in an error hold one of some phrases.
func says(text string, phrases ...string) bool {
	return containsAny(text, phrases...) && containsAny(withoutEchoes(text), phrases...)
}

// withoutEchoes empties the quotes of an error, and cuts it where another's words begin.
func withoutEchoes(text string) string {
	text = emptyQuotes(text, maxQuoteDepth)
	for _, mark := range [...]string{denialMark, " Got = "} {
		text, _, _ = strings.Cut(text, mark)
	}
	text = withoutIssuersPage(text)
	text = withoutAnswer(text, admissionMark, `": `)
	return withoutAnswer(text, conversionMark, " failed: ")
}

// emptyQuotes keeps only those quotes that hold a wrapped error, as gRPC and Go's %#v print it.
func emptyQuotes(text string, depth int) string {
	var own strings.Builder
	for {
		opening := strings.IndexByte(text, '"')
		if opening < 0 {
			return own.String() + text
		}
		before := text[:opening]
		inner, rest, isClosed := klog.CutQuoted(text[opening:])
		own.WriteString(before + `"`)
		if !isClosed {
			return own.String()
		}
		if depth > 0 && introducesError(before) {
			own.WriteString(emptyQuotes(inner, depth-1))
		}
		own.WriteByte('"')
		text = rest
	}
}

func introducesError(text string) bool {
	for _, field := range [...]string{"desc = ", "desc:", "{s:", "{msg:", "Message:", "Reason:", "err="} {
		if strings.HasSuffix(text, field) {
			return true
		}
	}
	return false
}

// withoutAnswer cuts a webhook's failure after its opening, unless the call never got an answer.
func withoutAnswer(text, opening, separator string) string {
	_, rest, isWebhooks := strings.Cut(text, opening)
	if !isWebhooks {
		return text
	}
	_, reason, _ := strings.Cut(rest, separator)
	if strings.HasPrefix(strings.TrimPrefix(reason, "failed to call webhook: "), "Post ") {
		return text
	}
	return text[:len(text)-len(reason)]
}

// withoutIssuersPage cuts go-oidc's `get keys failed: STATUS BODY` after the status code.
func withoutIssuersPage(text string) string {
	_, answer, _ := strings.Cut(text, "oidc: get keys failed: ")
	code, _, _ := strings.Cut(answer, " ")
	return text[:len(text)-len(answer)+len(code)]
}

// isAnothersAnswer reports whether an application behind the proxy, or a webhook that denied a request, chose its status.
func isAnothersAnswer(r *request.Request) bool {
	return isProxied(r) || strings.Contains(r.StatusMessage, denialMark)
}
