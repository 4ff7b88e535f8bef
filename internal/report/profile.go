package report

import (
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/filter"
)

// profiles hands the profiler every chosen request, and the size of each of their audit events.
type profiles struct {
	profiler *profile.Profiler
	filter   *filter.Filter
	// current is reused from event to event.
	current request.Request
}

func newProfiles(chosen *filter.Filter) *profiles {
	return &profiles{profiler: profile.NewProfiler(), filter: chosen}
}

func (p *profiles) addRequest(r *request.Request) { p.profiler.Add(r) }

func (p *profiles) addEntry(e *entry) {
	if e.Audit == nil {
		return
	}
	p.current = request.Summarize(e.Part)
	p.current.Start = e.at // An event takes its room when it is written, whenever its request began.
	if p.filter.Judge(&p.current) == filter.Chosen {
		p.profiler.AddAuditEvent(&p.current, sizeOfEvent(e))
	}
	p.current = request.Request{}
}

// sizeOfEvent includes the line break, and the objects that were withheld from the text.
func sizeOfEvent(e *entry) profile.EventSize {
	withheld := int64(e.Withheld + e.Raw.Withheld)
	size := profile.EventSize{Bytes: int64(len(e.Text)) + 1 + withheld, ObjectBytes: withheld, IsArrival: e.Audit.Stage == "RequestReceived"}
	for _, object := range e.Audit.Objects {
		size.ObjectBytes += int64(len(object.Value))
	}
	return size
}

// fill needs the incidents and the versions.
func (p *profiles) fill(r *Report) {
	setting := profile.Setting{Zone: r.zone, Versions: r.Versions}
	for i := range r.Incidents {
		setting.Incidents = append(setting.Incidents, intervalOf(&r.Incidents[i]))
	}
	figures, approximate := p.profiler.Profile(setting)
	r.Profile = figures
	for _, key := range approximate {
		r.approximate("profile." + key)
	}
}
