package apiserverincidentsconnector

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/diagnose/live"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/readback"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const (
	clusterName = string(semconv.K8SClusterNameKey)
	clusterUID  = string(semconv.K8SClusterUIDKey)
)

// clusterID tells clusters apart behind a gateway. It is empty for records that name none.
type clusterID struct{ name, uid string }

func clusterIDOf(resource pcommon.Map) clusterID {
	return clusterID{name: describe.TextOf(resource, clusterName), uid: describe.TextOf(resource, clusterUID)}
}

// cluster is the diagnosis of one cluster's records.
type cluster struct {
	// heardAt is guarded by the diagnosis's mutex.
	heardAt time.Time

	mutex   sync.Mutex
	monitor *live.Monitor
	// resource holds what the resources of all its records have in common, such as the node or a tenant.
	resource pcommon.Map
}

func newCluster(resource pcommon.Map) *cluster {
	c := &cluster{monitor: live.NewMonitor(), resource: copyOf(resource)}
	c.resource.RemoveIf(func(key string, _ pcommon.Value) bool { return namesOneLog(key) })
	return c
}

// namesOneLog knows the attributes of a file or a program. An incident is of the whole control plane.
func namesOneLog(key string) bool {
	switch key {
	case attr.ServiceName, attr.ServiceInstance, attr.PodNamespace:
		return true
	}
	return strings.HasPrefix(key, "log.") || strings.HasPrefix(key, "k8s.pod.") || strings.HasPrefix(key, "k8s.container.")
}

func copyOf(attributes pcommon.Map) pcommon.Map {
	copied := pcommon.NewMap()
	attributes.CopyTo(copied)
	return copied
}

func (c *cluster) add(resource pcommon.Map, records plog.LogRecordSlice) {
	origin := originOf(resource)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.resource.RemoveIf(func(key string, ours pcommon.Value) bool {
		theirs, found := resource.Get(key)
		return !found || !ours.Equal(theirs)
	})
	c.monitor.Add(origin, readback.Entries(records), time.Now())
}

func originOf(resource pcommon.Map) live.Origin {
	text := func(key string) string { return describe.TextOf(resource, key) }
	origin := live.Origin{
		File:    text(attr.FilePath),
		Host:    cmp.Or(text(attr.PodName), text(attr.HostName), text(attr.ServiceInstance)),
		Service: text(attr.ServiceName),
	}
	container := text(attr.ContainerName)
	origin.Role = diagnose.RoleOf(origin.Service)
	if container == attr.DefaultService {
		origin.Role = diagnose.APIServer // The user has renamed the service.
	}
	// The processor gives this service to whatever names no other.
	isNamed := container != "" || origin.Host != "" || envelope.FromPath(origin.File).Service != ""
	origin.IsUnlabelled = origin.Service == attr.DefaultService && !isNamed
	return origin
}

// step advances or finishes the monitor, and returns its changes with a copy of their resource.
func (c *cluster) step(step func(*live.Monitor, time.Time) []live.Change) (pcommon.Map, []live.Change) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return copyOf(c.resource), step(c.monitor, time.Now())
}

// open counts the open incidents by kind, and returns a copy of their resource.
func (c *cluster) open() (pcommon.Map, map[string]int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return copyOf(c.resource), c.monitor.Open()
}
