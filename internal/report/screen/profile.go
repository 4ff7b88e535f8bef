package screen

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// WriteProfile writes the whole profile, on as many lines as it needs.
func WriteProfile(w io.Writer, r *report.Report, columns int, colour bool) error {
	s := &canvas{width: max(columns, minColumns), colour: colour}
	p := &r.Profile
	s.paragraph(r.Headline(), bold)
	drawFilters(s, r)
	drawAllRequests(s, r)
	loadTable(p, p.Clients, "CLIENT").draw(s, "WHO HOLDS THE SERVER LONGEST", "watches count, but add no time")
	loadTable(p, p.Callers, "CLIENT").draw(s, "WHO CALLS MOST", "")
	loadTable(p, p.Calls, "CALL").draw(s, "CALLS", "")
	loadTable(p, p.Namespaces, "NAMESPACE").draw(s, "NAMESPACES", "without cluster-wide requests")
	loadTable(p, p.Servers, "SERVER").draw(s, "SERVERS", "")
	for i := range p.Incidents {
		drawComparison(s, r, &p.Incidents[i])
	}
	drawReads(s, p)
	drawWrites(s, p)
	drawRefusals(s, p)
	drawObjective(s, r)
	drawDeprecated(s, p)
	drawAuditLog(s, &p.AuditLog)
	if len(r.Notes) > 0 {
		s.line()
	}
	for _, note := range r.Notes {
		s.paragraph(note, dim)
	}
	_, err := io.WriteString(w, s.out.String())
	return err
}

func drawAllRequests(s *canvas, r *report.Report) {
	p := &r.Profile
	switch {
	case p.Count == 0 && len(r.Filters) > 0:
		s.paragraph("No request matches the filters.", plain)
		return
	case p.Count == 0:
		s.paragraph("These logs show no request with its length.", plain)
	case p.Seconds == 0:
		s.paragraph(words.Plural(p.Count, "request")+" · "+period(r, r.First, r.Last), plain)
	default:
		s.paragraph(fmt.Sprintf("%s took %s, with p50 %s and p99 %s · %s", words.Plural(p.Count, "request"),
			Length(p.Seconds), Length(p.P50Seconds), Length(p.P99Seconds), period(r, r.First, r.Last)), plain)
	}
	if p.AuditLog.Events == 0 {
		s.paragraph("Without audit events a client is a program, deprecated APIs do not show, and below -v=3 only slow requests do.", dim)
	}
}

func drawComparison(s *canvas, r *report.Report, c *profile.Comparison) {
	title := periodNames(c) + " " + incidentTitle(r, c.Incident)
	kind := r.Incidents[c.Incident].Kind
	start := r.Clock(c.During.Start)
	during := words.Seconds(secondsOf(&c.During))
	remark := fmt.Sprintf("%s: the %s from %s", kind, during, start)
	if hasBefore(c) {
		remark = fmt.Sprintf("%s: the %s before %s, and the %s from then", kind, words.Seconds(secondsOf(&c.Before)), start, during)
	}
	changeTable(c, c.Calls).draw(s, title, remark)
	changeTable(c, c.Callers).draw(s, title, "who calls most")
}

func drawReads(s *canvas, p *profile.Profile) {
	lists := newTable("TIME|LISTS|P99", "SERVED BY|RESOURCE|FORM|CLIENT")
	for _, l := range p.Lists {
		lists.add(Length(l.Seconds), words.Number(l.Count), Length(l.P99Seconds), l.ServedBy, l.Resource, listForm(l), l.Client)
	}
	lists.draw(s, "COSTLY LISTS", "with the version unset, etcd serves them up to 1.30 and the cache from 1.31")

	repeats := newTable("TIMES", "VERB|URI|CLIENT")
	for _, one := range p.Repeats {
		repeats.add(words.Number(one.Count), one.Verb, one.URI, one.Client)
	}
	repeats.draw(s, "REPEATED CALLS", "")

	watches := newTable("WATCHES|MEAN LENGTH", "RESOURCE|CLIENT")
	for _, one := range p.Watches {
		watches.add(words.Number(one.Count), Length(one.MeanSeconds), one.Resource, one.Client)
	}
	watches.draw(s, "WATCHES", "those that have ended")
}

func drawWrites(s *canvas, p *profile.Profile) {
	objects := newTable("WRITES|CONFLICTS", "RESOURCE|OBJECT")
	for _, one := range p.HotObjects {
		objects.add(words.Number(one.Writes), words.Number(one.Conflicts), one.Resource, objectName(one))
	}
	objects.draw(s, "HOT OBJECTS", "")

	growth := newTable("CREATED|DELETED", "RESOURCE|CLIENT")
	for _, one := range p.Growth {
		growth.add(words.Number(one.Created), words.Number(one.Deleted), one.Resource, one.Client)
	}
	growth.draw(s, "CREATES MORE THAN IT DELETES", "")
}

func drawRefusals(s *canvas, p *profile.Profile) {
	refusals := newTable("REQUESTS|STATUS", "CLIENT")
	for _, one := range p.Refusals {
		refusals.add(words.Number(one.Count), strconv.Itoa(one.Status), one.Client)
	}
	refusals.draw(s, "4XX BY CLIENT", "404 comes last")
}

func drawObjective(s *canvas, r *report.Report) {
	misses := newTable("OVER|OF|LIMIT", "FROM|VERB|RESOURCE|SCOPE")
	for _, one := range r.Profile.Objective.Misses {
		misses.add(words.Number(one.OverLimit), words.Number(one.Count), Length(one.LimitSeconds), r.Clock(one.Start), one.Verb, one.Resource, one.Scope)
	}
	misses.draw(s, "LATENCY OBJECTIVE", "without webhook and queue time")
	if len(misses.rows) == 0 {
		heading(s, "LATENCY OBJECTIVE", 1, 1)
	}
	s.wrap([]cell{indent}, objectiveSentence(r), plain)
}

func drawDeprecated(s *canvas, p *profile.Profile) {
	calls := newTable("REQUESTS", "REMOVED IN|API|CLIENT")
	for _, one := range p.Deprecated {
		calls.add(words.Number(one.Count), cmp.Or(one.RemovedRelease, "-"), one.APIVersion+" "+one.Resource, one.Client)
	}
	calls.draw(s, "DEPRECATED APIS", "")
}

func drawAuditLog(s *canvas, log *profile.AuditLog) {
	writers := newTable("SIZE|SHARE|EVENTS", "CALL")
	for _, one := range log.Writers {
		writers.add(byteSize(one.Bytes), percent(one.Bytes, log.Bytes), words.Number(one.Events), subjectName(one.Subject))
	}
	writers.draw(s, "AUDIT LOG", byteSize(log.Bytes)+" in "+words.Plural(log.Events, "event"))
	for _, saving := range log.Savings {
		place := "In the policy"
		if strings.HasPrefix(saving.Rule, "- ") {
			place = "As the first rule"
		}
		s.line(indent, cell{text: place + ", this would save " + percent(saving.Bytes, log.Bytes) + ":"})
		// A rule is for copying, so it is never cut or broken.
		s.out.WriteString("    " + terminal.Escape(saving.Rule) + "\n")
	}
}
