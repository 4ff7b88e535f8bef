package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// Coverage says what was read.
type Coverage struct {
	Service       string    `json:"service"`
	Timezone      string    `json:"timezone"`
	First         time.Time `json:"first,omitzero"`
	Last          time.Time `json:"last,omitzero"`
	Entries       int64     `json:"entries"`
	Warnings      int64     `json:"warnings"`
	Errors        int64     `json:"errors"`
	OtherServices []Count   `json:"other_services"`
	// Files are the paths of the inputs, in order of name.
	Files []string `json:"-"`
}

// hasOnlyEtcdLog reports whether there are no figures, but the diagnosis had etcd's entries to go by.
func (c *Coverage) hasOnlyEtcdLog() bool {
	return c.Entries == 0 && len(c.OtherServices) == 1 && isEtcd(c.OtherServices[0])
}

func isEtcd(service Count) bool { return service.Name == etcd.Service }

// entryCounts counts entries, and the warnings and errors among them.
type entryCounts struct {
	entries  int64
	warnings int64
	errors   int64
}

func (c *entryCounts) add(e *entry) {
	c.entries++
	if e.problem >= format.Error {
		c.errors++
	} else if e.problem != format.NoSeverity {
		c.warnings++
	}
}

type coverage struct {
	ignoresRequests
	service string
	covered clock.Interval
	counts  entryCounts
	others  profile.Counter
	files   map[string]bool
}

func newCoverage(service string) *coverage {
	return &coverage{service: service, others: profile.NewCounter(maxNames), files: map[string]bool{}}
}

func (c *coverage) addEntry(e *entry) {
	c.covered.Include(e.at)
	c.counts.add(e)
}

func (c *coverage) addFile(path string) { c.files[path] = true }

// addOthers counts entries of a component that the figures leave out.
func (c *coverage) addOthers(service string, entries int) {
	c.others.Add(clip.Prefix(strings.ToValidUTF8(service, "\uFFFD"), clip.Name), int64(entries))
}

func (c *coverage) fill(r *Report) {
	r.Coverage = Coverage{
		Service:       c.service,
		Timezone:      zoneName(r.zone),
		First:         clock.In(r.zone, c.covered.Start),
		Last:          clock.In(r.zone, c.covered.End),
		Entries:       c.counts.entries,
		Warnings:      c.counts.warnings,
		Errors:        c.counts.errors,
		OtherServices: c.others.Counts(maxListed),
		Files:         slices.Sorted(maps.Keys(c.files)),
	}
	if c.others.Pruned {
		r.approximate("other_services")
	}
}

func zoneName(zone *time.Location) string {
	return cmp.Or(zone.String(), time.Unix(0, 0).In(zone).Format("-07:00"))
}
