// Package filter chooses requests by their time and by what they asked for.
package filter

import (
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// Filter chooses the requests that pass all of its tests. The zero value chooses all. It has no state.
type Filter struct {
	Window     Window
	Users      Patterns
	Verbs      Patterns
	Resources  Patterns
	Namespaces Patterns
	Names      Patterns
	Statuses   []StatusRange
	// Traces are the trace ids that audit ids stand for.
	Traces [][16]byte
}

// Patterns match a text if any of them does. In one that has a *, that stands for any characters and ? for one.
type Patterns []string

func (p Patterns) match(text string) bool {
	for _, pattern := range p {
		if pattern == text || (strings.Contains(pattern, "*") && match.Match(text, pattern)) {
			return true
		}
	}
	return false
}

// StatusRange includes both its ends.
type StatusRange struct{ From, To int }

// Result is what a filter finds of a request.
type Result int

// The results. Undecided means that nothing speaks against the request, but its entries do not show all that is asked.
const (
	Chosen Result = iota
	Undecided
	Refused
)

// NarrowsRequests reports whether the filter has any test other than that of time.
func (f *Filter) NarrowsRequests() bool {
	return len(f.Users)+len(f.Verbs)+len(f.Resources)+len(f.Namespaces)+len(f.Names)+len(f.Statuses)+len(f.Traces) > 0
}

// IsSet reports whether the filter has any test.
func (f *Filter) IsSet() bool { return f.Window.IsSet() || f.NarrowsRequests() }

// HasAuditID reports whether an audit id is one of those that the filter asks for.
func (f *Filter) HasAuditID(auditID string) bool {
	return auditID != "" && slices.Contains(f.Traces, id.FromAudit(auditID))
}

// Judge tests a request, by the time at which it began.
func (f *Filter) Judge(r *request.Request) Result {
	if !f.IsSet() {
		return Chosen
	}
	if !f.Window.Includes(r.Start) {
		return Refused
	}
	if len(f.Traces) > 0 && !slices.Contains(f.Traces, r.TraceID) {
		return Refused
	}
	showsTarget := !r.IsUnattached()
	return max(
		f.judgeUser(r),
		judge(f.Verbs, r.Verb, showsTarget),
		judge(f.Namespaces, r.Namespace, showsTarget),
		judge(f.Names, r.Object, showsTarget),
		f.judgeResource(r),
		f.judgeStatus(r.Status),
	)
}

func judge(patterns Patterns, text string, isShown bool) Result {
	switch {
	case len(patterns) == 0:
		return Chosen
	case !isShown:
		return Undecided
	case patterns.match(text):
		return Chosen
	}
	return Refused
}

// judgeUser also chooses what someone else did in a user's name.
func (f *Filter) judgeUser(r *request.Request) Result {
	if r.Impersonated != "" && f.Users.match(r.Impersonated) {
		return Chosen
	}
	return judge(f.Users, r.User, r.Has(request.AuditEvent))
}

// judgeResource lets a pattern leave out the API group, the subresource or both.
func (f *Filter) judgeResource(r *request.Request) Result {
	if len(f.Resources) == 0 || r.Resource == "" {
		return judge(f.Resources, "", false)
	}
	resource, subresource, _ := strings.Cut(r.Resource, "/")
	withGroup := resource + "." + r.Group
	for _, spelling := range [...]string{r.Resource, resource, withGroup, withGroup + "/" + subresource} {
		if f.Resources.match(spelling) {
			return Chosen
		}
	}
	return Refused
}

func (f *Filter) judgeStatus(status int) Result {
	switch {
	case len(f.Statuses) == 0:
		return Chosen
	case status == 0:
		return Undecided
	case slices.ContainsFunc(f.Statuses, func(r StatusRange) bool { return r.From <= status && status <= r.To }):
		return Chosen
	}
	return Refused
}
