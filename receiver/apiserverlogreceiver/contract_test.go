package apiserverlogreceiver

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

// lineWriter is the contract test's generator: each line holds its own id.
type lineWriter struct {
	t     *testing.T
	path  string
	count atomic.Int64
}

func (*lineWriter) Start() {}
func (*lineWriter) Stop()  {}

func (w *lineWriter) Generate() []receivertest.UniqueIDAttrVal {
	id := strconv.FormatInt(w.count.Add(1), 10)
	appendTo(w.t, w.path, header+id+"\n")
	return []receivertest.UniqueIDAttrVal{receivertest.UniqueIDAttrVal(id)}
}

// labelIDs moves each line's id to the attribute in which the contract test looks for it.
func labelIDs(next consumer.Logs) (consumer.Logs, error) {
	return consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		for _, r := range logtest.Gather([]plog.Logs{logs}, nil).Records {
			r.Attributes().PutStr(receivertest.UniqueIDAttrName, strings.TrimPrefix(r.Text(), header))
		}
		return next.ConsumeLogs(ctx, logs)
	})
}

func TestConsumeContract(t *testing.T) {
	path := filepath.Join(t.TempDir(), "0.log")
	config := configFor(path)
	config.PollInterval = 5 * time.Millisecond
	config.ForceFlushPeriod = time.Hour
	// The contract refuses at random and waits 5 s in all, which a few refusals in a row would outlast if the waits grew.
	config.RetryOnFailure.InitialInterval = time.Millisecond
	config.RetryOnFailure.MaxInterval = time.Millisecond

	create := func(ctx context.Context, settings receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
		require.NoError(t, os.WriteFile(path, nil, 0o600)) // Each scenario starts with an empty file.
		labelled, err := labelIDs(next)
		require.NoError(t, err)
		return createLogs(ctx, settings, cfg, labelled)
	}
	receivertest.CheckConsumeContract(receivertest.CheckConsumeContractParams{
		T:             t,
		Factory:       receiver.NewFactory(metadata.Type, defaultConfig, receiver.WithLogs(create, metadata.LogsStability)),
		Signal:        pipeline.SignalLogs,
		Config:        config,
		Generator:     &lineWriter{t: t, path: path},
		GenerateCount: 1000,
	})
}
