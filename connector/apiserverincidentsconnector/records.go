package apiserverincidentsconnector

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/diagnose/live"
	"github.com/apiserverlog/apiserverlog/internal/otlp/incident"
)

const (
	// maxUnsent has room for the start and the end of every incident that one diagnosis can find.
	maxUnsent = 4000
	maxBatch  = 100
)

var errTooManyUnsent = errors.New("too many records wait for the logs pipeline")

// recordSender sends a record for each change, in order, and tries again until the logs pipeline takes it.
type recordSender struct {
	next      consumer.Logs
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder

	mutex  sync.Mutex
	unsent []incident.Record
	// batch is the records that are being tried. Only the sending goroutine uses it.
	batch []incident.Record
}

func newRecordSender(next consumer.Logs, logger *zap.Logger, telemetry *metadata.TelemetryBuilder) *recordSender {
	return &recordSender{next: next, logger: logger, telemetry: telemetry}
}

// add gives up the oldest records if too many wait.
func (s *recordSender) add(resource pcommon.Map, changes []live.Change) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, change := range changes {
		s.unsent = append(s.unsent, incident.Record{Change: change, Resource: resource, Observed: time.Now()})
	}
	excess := max(len(s.unsent)-maxUnsent, 0)
	s.drop(context.Background(), s.unsent[:excess], errTooManyUnsent)
	s.unsent = slices.Delete(s.unsent, 0, excess)
}

func (s *recordSender) takeUnsent(most int) []incident.Record {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := slices.Clone(s.unsent[:min(len(s.unsent), most)])
	s.unsent = slices.Delete(s.unsent, 0, len(taken))
	return taken
}

func (s *recordSender) send(ctx context.Context) {
	_ = s.sendAll(ctx) // The batch stays for the next call.
}

func (s *recordSender) sendLast(ctx context.Context) {
	err := s.sendAll(ctx)
	s.drop(ctx, append(s.batch, s.takeUnsent(maxUnsent)...), err)
	s.batch = nil
}

// sendAll stops at an error that is worth a retry.
func (s *recordSender) sendAll(ctx context.Context) error {
	for {
		if len(s.batch) == 0 {
			s.batch = s.takeUnsent(maxBatch)
		}
		if len(s.batch) == 0 {
			return nil
		}
		// The records are written anew for each try, because the next consumer may change them.
		err := s.next.ConsumeLogs(ctx, incident.Logs(s.batch))
		switch {
		case err == nil:
			s.telemetry.ConnectorApiserverIncidentsSentRecords.Add(ctx, int64(len(s.batch)))
		case consumererror.IsPermanent(err):
			s.drop(ctx, s.batch, err)
		default:
			return err
		}
		s.batch = nil
	}
}

// drop writes records to the collector's own log, which is the only way out that is left.
// They are one message, because the collector's logger leaves out messages that repeat.
func (s *recordSender) drop(ctx context.Context, records []incident.Record, why error) {
	if len(records) == 0 {
		return
	}
	var lines []string
	for i := range records {
		r := &records[i]
		lines = append(lines, r.EventName()+" "+r.ID+" "+r.Kind+": "+r.Summary)
	}
	s.telemetry.ConnectorApiserverIncidentsDroppedRecords.Add(ctx, int64(len(records)))
	s.logger.Error("Records of incidents could not be sent", zap.Strings("records", lines), zap.Error(why))
}
