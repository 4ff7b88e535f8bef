package report

import (
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Filtering lets the page tell what the command's filters left out from what was never logged.
type Filtering struct {
	NarrowsRequests bool `json:"narrows_requests"`
	NarrowsTime     bool `json:"narrows_time"`
	// LeavesOutAPIServer says that the logs have entries of the apiserver, and the report is on another component.
	LeavesOutAPIServer bool `json:"leaves_out_apiserver"`

	// These say what the logs hold, whether or not the filters choose it. Calls are audit events and HTTP lines.
	HasCalls   bool `json:"has_calls"`
	HasBlocks  bool `json:"has_blocks"`
	HasLog     bool `json:"has_log"`
	HasEtcdLog bool `json:"has_etcd_log"`
}

// filtering gathers a Filtering. Other sections see only what is chosen, so the traces show it the rest.
type filtering struct {
	ignoresEntries
	found Filtering
}

// seeEntry takes an entry of any time.
func (f *filtering) seeEntry(e *entry) {
	if e.Audit == nil {
		f.found.HasLog = true
	}
	if strings.HasPrefix(e.Event, "etcd.") || strings.HasPrefix(e.Event, "kine.") {
		f.found.HasEtcdLog = true
	}
}

// addRequest takes a request, chosen or not.
func (f *filtering) addRequest(r *request.Request) {
	if r.Has(request.AuditEvent) {
		f.found.HasCalls = true
	}
	if r.Has(request.HTTPLine) {
		f.found.HasCalls = true
		f.found.HasLog = true
	}
	if r.Has(request.HandlerBlock) || r.Has(request.SideBlock) {
		f.found.HasBlocks = true
		f.found.HasLog = true
	}
}

func (f *filtering) fill(r *Report) {
	isAPIServer := func(service Count) bool { return diagnose.RoleOf(service.Name) != diagnose.Other }
	f.found.LeavesOutAPIServer = slices.ContainsFunc(r.OtherServices, isAPIServer)
	f.found.HasEtcdLog = f.found.HasEtcdLog || slices.ContainsFunc(r.OtherServices, isEtcd)
	r.Activity.Filtering = f.found
}
