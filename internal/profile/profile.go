package profile

import "time"

// Profile sums up every request, fast ones too. Its text comes from the log, and its lists are never nil.
//
// A client is a user, or "kubelet" for all nodes, or the program where the log names no user.
type Profile struct {
	Figures
	// Clients hold the server longest, and Callers send the most requests.
	Clients []Load `json:"clients"`
	Callers []Load `json:"callers"`
	// Calls are by client, verb and resource. They and the next two lists have the most time first.
	Calls      []Load `json:"calls"`
	Namespaces []Load `json:"namespaces"`
	Servers    []Load `json:"servers"`
	// Incidents has an element for each of the worst incidents that has times.
	Incidents []Comparison `json:"incidents"`

	Lists      []List       `json:"lists"`
	Repeats    []Repeat     `json:"repeats"`
	HotObjects []HotObject  `json:"hot_objects"`
	Growth     []Growth     `json:"growth"`
	Watches    []Watches    `json:"watches"`
	Refusals   []Refusal    `json:"refusals"`
	Objective  Objective    `json:"objective"`
	Deprecated []Deprecated `json:"deprecated"`
	AuditLog   AuditLog     `json:"audit_log"`
}

// Figures sum up some requests. Watches and other long-running requests count, but add no time.
type Figures struct {
	Count      int64   `json:"count"`
	Seconds    float64 `json:"seconds"`
	P50Seconds float64 `json:"p50_seconds"`
	P99Seconds float64 `json:"p99_seconds"`
}

// Subject says which requests a row is about. It has only the fields that its list is grouped by.
type Subject struct {
	Client    string `json:"client,omitempty"`
	Verb      string `json:"verb,omitempty"`
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Server    string `json:"server,omitempty"`
}

// Load is the requests of one subject.
type Load struct {
	Subject
	Figures
	// Addresses is the number of addresses that they came from.
	Addresses int64 `json:"addresses"`
}

// Comparison sets the requests that began during an incident beside those that began before it.
type Comparison struct {
	// Incident is an index into the report's incidents.
	Incident int    `json:"incident"`
	Before   Period `json:"before"`
	During   Period `json:"during"`
	// Clients and Calls have the most time during the incident first, and Callers the most requests.
	Clients []Change `json:"clients"`
	Callers []Change `json:"callers"`
	Calls   []Change `json:"calls"`
}

// Period is all the requests that began in a stretch of time. It is empty if the log or the chosen time does not reach back to it.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Figures
}

// Change is the requests of one subject in the two periods of a Comparison.
type Change struct {
	Subject
	Before Figures `json:"before"`
	During Figures `json:"during"`
}

// List is the LIST requests of one client that have the same form.
type List struct {
	Client   string `json:"client"`
	Resource string `json:"resource"`
	// Scope is cluster or namespace.
	Scope       string `json:"scope"`
	HasLimit    bool   `json:"has_limit"`
	HasSelector bool   `json:"has_selector"`
	// ResourceVersion is unset, any (for "0"), not_older or exact.
	ResourceVersion string `json:"resource_version"`
	// ServedBy is cache, etcd or unknown. It follows from the parameters and the server's version.
	ServedBy string `json:"served_by"`
	Figures
}

// Repeat is a call that one client made again and again.
type Repeat struct {
	Client string `json:"client"`
	Verb   string `json:"verb"`
	// URI lacks the parameters that change from call to call.
	URI   string `json:"uri"`
	Count int64  `json:"count"`
}

// HotObject is an object that is written often. Writes includes the attempts that failed.
type HotObject struct {
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Writes    int64  `json:"writes"`
	Conflicts int64  `json:"conflicts"`
}

// Growth is a client that created more objects of a resource than it deleted.
type Growth struct {
	Client   string `json:"client"`
	Resource string `json:"resource"`
	Created  int64  `json:"created"`
	Deleted  int64  `json:"deleted"`
}

// Watches is the finished watches of one client on one resource.
type Watches struct {
	Client      string  `json:"client"`
	Resource    string  `json:"resource"`
	Count       int64   `json:"count"`
	MeanSeconds float64 `json:"mean_seconds"`
}

// Refusal counts one client's requests that ended with one 4xx status.
type Refusal struct {
	Client string `json:"client"`
	Status int    `json:"status"`
	Count  int64  `json:"count"`
}

// Objective says whether Kubernetes's objective for the latency of API calls was met.
type Objective struct {
	// Result is met, missed or unknown.
	Result string `json:"result"`
	// Windows counts the 5-minute windows that had requests, and MissedWindows those with a miss.
	Windows       int64  `json:"windows"`
	MissedWindows int64  `json:"missed_windows"`
	Misses        []Miss `json:"misses"`
	// Undecided counts the requests that would make a miss, but whose entries do not show their webhook and queue time.
	Undecided int64 `json:"undecided"`
}

// Miss is a verb and a resource of which more than 1 in 100 requests passed the limit in one window.
type Miss struct {
	Start        time.Time `json:"start"`
	Verb         string    `json:"verb"`
	Resource     string    `json:"resource"`
	Scope        string    `json:"scope"`
	LimitSeconds float64   `json:"limit_seconds"`
	Count        int64     `json:"count"`
	OverLimit    int64     `json:"over_limit"`
}

// Deprecated counts one client's calls to a deprecated API.
type Deprecated struct {
	Client     string `json:"client"`
	APIVersion string `json:"api_version"`
	Resource   string `json:"resource"`
	// RemovedRelease is "" if no release has been named.
	RemovedRelease string `json:"removed_release"`
	Count          int64  `json:"count"`
}

// AuditLog says what fills the audit log.
type AuditLog struct {
	Events  int64         `json:"events"`
	Bytes   int64         `json:"bytes"`
	Writers []AuditWriter `json:"writers"`
	// Savings has the largest first. They overlap, so they do not add up.
	Savings []Saving `json:"savings"`
}

// AuditWriter is the audit events of one client, verb and resource.
type AuditWriter struct {
	Subject
	Events int64 `json:"events"`
	Bytes  int64 `json:"bytes"`
}

// Saving is a change to the audit policy, as one line of YAML, and the bytes that it would have saved.
type Saving struct {
	Rule  string `json:"rule"`
	Bytes int64  `json:"bytes"`
}
