package screen

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	// incidentLines is the most lines that the incidents take, unless the first alone needs more.
	incidentLines = 34
	// mostNames bounds the culprits and the affected clients that are named.
	mostNames = 4
)

// incidentLayout is how many incidents are shown in full, by their summary and
// on one line, and how much evidence the first has. Later ones have half as much.
type incidentLayout struct{ full, summaries, oneLine, evidence int }

// incidentLayouts are tried in turn until one fits.
var incidentLayouts = []incidentLayout{{2, 2, 4, 6}, {2, 2, 4, 4}, {1, 3, 4, 6}, {1, 2, 4, 5}, {1, 1, 4, 4}, {1, 1, 3, 3}, {1, 0, 3, 3}, {1, 0, 2, 2}, {1, 0, 0, 1}}

// drawOpening draws the incidents, or the verdict if there is none.
func drawOpening(s *canvas, r *report.Report) {
	if len(r.Incidents) == 0 {
		s.paragraph(r.Headline(), bold)
		return
	}
	for _, rows := range incidentLayouts {
		s.out.Reset()
		drawIncidents(s, r, rows)
		if s.lines() <= incidentLines {
			return
		}
	}
}

func drawIncidents(s *canvas, r *report.Report, rows incidentLayout) {
	withSummary := first(r.Incidents, rows.full+rows.summaries)
	for i, incident := range withSummary {
		evidence := rows.evidence
		if i > 0 {
			s.line()
			evidence /= 2
		}
		drawIncidentHeading(s, r, i)
		s.wrap(nil, incident.Summary, bold)
		if i < rows.full {
			drawIncidentFacts(s, incident, r.Files, evidence)
		}
	}

	rest := r.Incidents[len(withSummary):]
	if len(rest) > 0 {
		s.line()
	}
	onOneLine := first(rest, rows.oneLine)
	kinds := widest(onOneLine, s.width/2, func(one diagnose.Incident) string { return one.Kind })
	for i, incident := range onOneLine {
		cells := []cell{{text: incidentTitle(r, len(withSummary)+i), style: red}, {incident.Kind, bold, kinds}}
		if !incident.Start.IsZero() {
			cells = append(cells, cell{text: r.Clock(incident.Start)})
		}
		s.line(append(cells, cell{text: dropAccountPrefix(cmp.Or(listCulprits(incident), incident.Summary))})...)
	}
	if more := len(rest) - len(onOneLine); more > 0 {
		s.paragraph("And "+words.Plural(int64(more), "more incident")+", which --html and --json show.", dim)
	}
}

func incidentTitle(r *report.Report, index int) string {
	if len(r.Incidents) == 1 {
		return "INCIDENT"
	}
	return fmt.Sprintf("INCIDENT %d of %d", index+1, len(r.Incidents))
}

func drawIncidentHeading(s *canvas, r *report.Report, index int) {
	incident := r.Incidents[index]
	cells := []cell{{text: incidentTitle(r, index), style: red}, {text: incident.Kind, style: bold}}
	when := cell{text: period(r, incident.Start, incident.End)}
	if !incident.Start.IsZero() && !incident.End.After(incident.Start) {
		when.text = incident.Start.Format(time.DateTime) + " " + r.Timezone
	}
	if s.fits(append(cells, when)) {
		s.line(append(cells, when)...)
		return
	}
	s.line(cells...)
	s.line(when)
}

func drawIncidentFacts(s *canvas, incident diagnose.Incident, files []string, mostEvidence int) {
	s.wrap(label("Culprit"), cmp.Or(listCulprits(incident), "The log names none."), plain)
	if len(incident.Affected) > 0 {
		s.wrap(label("Affected"), listAffected(incident), plain)
	}
	evidence := first(incident.Evidence, mostEvidence)
	margin := label("Evidence")
	room := s.room(margin)
	// A long fact takes two lines, or three in a layout with room for many.
	factColumns := 3 * room / 2
	if mostEvidence > 3 {
		factColumns += room
	}
	for _, fact := range evidence {
		lines := breakLines("- "+fitEnds(fact.Text, factColumns), room)
		if fact.File != "" {
			// The place is never broken, because it is how the operator finds the rest.
			lines = appendUnbroken(lines, placeOf(fact, files, room), room)
		}
		s.beside(margin, lines, plain)
		margin = label("")
	}
	if more := len(incident.Evidence) - len(evidence); more > 0 {
		s.wrap(margin, "  and "+words.Number(int64(more))+" more, which --html and --json show", dim)
	}
	if incident.NextStep != "" {
		s.wrap(label("Next step"), incident.NextStep, plain)
	}
	if incident.FlowSchema != "" {
		s.wrap(label(""), "--html and --json give a FlowSchema to apply.", dim)
	}
}

func label(text string) []cell { return []cell{indent, {text, dim, len("Next step")}} }

func listCulprits(incident diagnose.Incident) string {
	var names []string
	for _, culprit := range incident.Culprits {
		names = append(names, strings.ReplaceAll(culprit.Type, "_", " ")+" "+culprit.Name)
	}
	return listFirst(names)
}

func listAffected(incident diagnose.Incident) string {
	var names []string
	for _, client := range incident.Affected {
		name := dropAccountPrefix(client.Name)
		if client.Nodes > 0 {
			name += " on " + words.Plural(int64(client.Nodes), "node")
		}
		names = append(names, name+" ×"+words.Number(client.Count))
	}
	return listFirst(names)
}

func listFirst(names []string) string {
	list := strings.Join(first(names, mostNames), ", ")
	if len(names) > mostNames {
		list += " and " + words.Number(int64(len(names)-mostNames)) + " more"
	}
	return list
}
