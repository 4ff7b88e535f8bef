// Package summary replaces the audit events of routine requests with one record for each client, verb
// and resource, and expands such a record into its requests again.
//
// A Rule says which events are routine. A Table gathers them and writes the summaries. Expand gives
// back all that the metrics and the diagnosis use of a routine request, so both come out the same
// from summaries as from the events' own records.
package summary

const (
	// nodePrefix starts the user name of every kubelet.
	nodePrefix = "system:node:"
	// allNodes is the user of the summaries in which all kubelets count as one client. It is the name of their group.
	allNodes = "system:nodes"
)
