package apiserverincidentsconnector

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/diagnose/live"
	"github.com/apiserverlog/apiserverlog/internal/otlp/incident"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

const (
	maxClusters = 16
	// idleCluster is how long a cluster keeps its place without a record. All its incidents have ended by then.
	idleCluster = time.Hour
)

// diagnosis is what the outputs of one connector share: a monitor for each cluster, and the goroutine that advances them.
type diagnosis struct {
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder
	unshare   func()
	// feeder is the output whose records are read. The other one gets the same records.
	feeder atomic.Pointer[incidentsConnector]

	advancing        loop
	started          sync.Once
	finished         sync.Once
	warnedOfUnparsed sync.Once
	warnedOfClusters sync.Once

	// listeners are all known before the start.
	listeners []func(resource pcommon.Map, changes []live.Change)

	mutex sync.Mutex
	// clusters is nil once the diagnosis has finished.
	clusters map[clusterID]*cluster
}

func newDiagnosis(set connector.Settings, unshare func()) (*diagnosis, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &diagnosis{logger: set.Logger, telemetry: telemetry, unshare: unshare, clusters: map[clusterID]*cluster{}}, err
}

// onChanges adds a listener, which must not block.
func (d *diagnosis) onChanges(listener func(pcommon.Map, []live.Change)) {
	d.listeners = append(d.listeners, listener)
}

func (d *diagnosis) isFedBy(output *incidentsConnector) bool {
	d.feeder.CompareAndSwap(nil, output)
	return d.feeder.Load() == output
}

func (d *diagnosis) start() {
	d.started.Do(func() { d.advancing.start(live.Period, d.advance) })
}

func (d *diagnosis) add(ctx context.Context, logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			d.addScope(ctx, resource.Resource().Attributes(), scope)
		}
	}
}

func (d *diagnosis) addScope(ctx context.Context, resource pcommon.Map, scope plog.ScopeLogs) {
	records := scope.LogRecords()
	if records.Len() == 0 || incident.IsOwn(scope) {
		return
	}
	if record.Stage(scope) != record.StageParsed {
		d.skip(ctx, records, &d.warnedOfUnparsed, "Some records are not diagnosed: put the apiserver_log processor before this connector")
		return
	}
	c := d.clusterOf(resource)
	if c == nil {
		d.skip(ctx, records, &d.warnedOfClusters, "Some records are not diagnosed, because they come from too many clusters: run this connector in each cluster")
		return
	}
	c.add(resource, records)
}

// skip warns only once, because the cause is in the configuration.
func (d *diagnosis) skip(ctx context.Context, records plog.LogRecordSlice, warned *sync.Once, warning string) {
	d.telemetry.ConnectorApiserverIncidentsSkippedRecords.Add(ctx, int64(records.Len()))
	warned.Do(func() { d.logger.Warn(warning) })
}

// clusterOf returns nil if there is no room for another cluster.
func (d *diagnosis) clusterOf(resource pcommon.Map) *cluster {
	id := clusterIDOf(resource)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	c := d.clusters[id]
	if c == nil {
		if d.clusters == nil || len(d.clusters) == maxClusters {
			return nil
		}
		c = newCluster(resource)
		d.clusters[id] = c
	}
	c.heardAt = time.Now()
	return c
}

func (d *diagnosis) allClusters() []*cluster {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Collect(maps.Values(d.clusters))
}

func (d *diagnosis) advance(context.Context) {
	for _, c := range d.allClusters() {
		d.tell(c.step((*live.Monitor).Advance))
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	// A cluster stays while there is room, so that its gauge does.
	if len(d.clusters) == maxClusters {
		maps.DeleteFunc(d.clusters, func(_ clusterID, c *cluster) bool { return time.Since(c.heardAt) > idleCluster })
	}
}

func (d *diagnosis) tell(resource pcommon.Map, changes []live.Change) {
	for i := range changes {
		logChange(d.logger, clusterIDOf(resource), &changes[i])
	}
	for _, listener := range d.listeners {
		listener(resource, changes)
	}
}

// finish tells what is still untold, because the records that showed it will not be read again.
func (d *diagnosis) finish() {
	d.finished.Do(func() {
		d.advancing.stop()
		d.unshare()
		d.mutex.Lock()
		clusters := d.clusters
		d.clusters = nil
		d.mutex.Unlock()
		for _, c := range clusters {
			d.tell(c.step((*live.Monitor).Finish))
		}
		d.telemetry.Shutdown()
	})
}
