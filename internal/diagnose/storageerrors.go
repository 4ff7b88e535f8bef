package diagnose

import (
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// This file tells the errors of etcd and kine from the same words in a name, a token or a webhook's answer.

const (
	grpcError = "rpc error: "
	// notAStatus comes before the error of a failed request, which can repeat what the client sent.
	notAStatus = "apiserver received an error that is not an metav1.Status: "
)

// failedInStorage reports whether a request failed with one of the datastore's errors.
func failedInStorage(r *request.Request, errors ...string) bool {
	return isStorageError(serverError(r), errors)
}

// isStorageError takes the error of a request, which must be the datastore's from its first word to its last.
func isStorageError(text string, errors []string) bool {
	text = strings.TrimPrefix(text, "Internal error occurred: ")
	if strings.HasPrefix(text, grpcError) {
		return endsWithError(text, errors)
	}
	return slices.Contains(errors, text)
}

// hasStorageError reports whether one of the datastore's errors is the innermost reason of an entry.
func (p *problem) hasStorageError(errors ...string) bool {
	if !containsAny(p.text, errors...) || repeatsOthers(p) {
		return false
	}
	_, requestError, isOfRequest := strings.Cut(p.text, notAStatus)
	switch {
	case !isOfRequest:
		return endsWithError(withoutRemarks(p.text), errors)
	case strings.HasPrefix(requestError, "rpctypes.EtcdError{"), strings.HasPrefix(requestError, "&status."):
		// The error's Go type shows where it is from.
		return endsWithError(event.Reason(requestError), errors)
	}
	return isStorageError(requestError, errors)
}

// repeatsOthers reports whether an entry holds the words of a token, a webhook or an aggregated server.
func repeatsOthers(p *problem) bool {
	for _, family := range [...]string{"apiserver.authentication.", "apiserver.authorization.", "apiserver.webhook.", "apiserver.api_service."} {
		if strings.HasPrefix(p.Event, family) {
			return true
		}
	}
	return containsAny(p.text, "conversion webhook", "admission webhook", "calling webhook")
}

// withoutRemarks takes off what the apiserver's own callers print after an error.
func withoutRemarks(text string) string {
	text, _, _ = strings.Cut(text, "\ngoroutine ")
	return strings.TrimSuffix(strings.TrimSpace(text), "; reinitializing...")
}

// endsWithError reports whether one of some errors is the whole last link of a chain.
func endsWithError(text string, errors []string) bool {
	return slices.ContainsFunc(errors, func(err string) bool {
		outer, found := strings.CutSuffix(text, err)
		return found && (outer == "" || strings.HasSuffix(outer, ": ") || strings.HasSuffix(outer, "desc = "))
	})
}

// isRepeatedAttempt reports whether etcd's client has logged the failure of the same call before.
func (p *problem) isRepeatedAttempt() bool {
	attempt := p.Pairs.Get("attempt")
	return p.Event == event.EtcdCallRetried && attempt != "" && attempt != "0"
}
