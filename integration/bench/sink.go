package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
)

// sink is an OTLP backend that only counts.
type sink struct {
	*grpc.Server
	address        string
	records, spans atomic.Int64
}

func startSink() (*sink, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &sink{Server: grpc.NewServer(grpc.MaxRecvMsgSize(64 << 20)), address: listener.Addr().String()}
	plogotlp.RegisterGRPCServer(s.Server, &logsSink{sink: s})
	ptraceotlp.RegisterGRPCServer(s.Server, &tracesSink{sink: s})
	go func() { _ = s.Serve(listener) }() // It fails only once stopped.
	return s, nil
}

type logsSink struct {
	plogotlp.UnimplementedGRPCServer
	sink *sink
}

func (s *logsSink) Export(_ context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	s.sink.records.Add(int64(request.Logs().LogRecordCount()))
	return plogotlp.NewExportResponse(), nil
}

type tracesSink struct {
	ptraceotlp.UnimplementedGRPCServer
	sink *sink
}

func (s *tracesSink) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	s.sink.spans.Add(int64(request.Traces().SpanCount()))
	return ptraceotlp.NewExportResponse(), nil
}

// exporting makes a collector send to the sink, with no queue and gRPC's usual gzip.
func (s *sink) exporting(c contender, hasSpans bool) contender {
	c.sink = s
	c = c.with(fmt.Sprintf(`exporters::otlp_grpc: {endpoint: %q, tls: {insecure: true}, sending_queue: {enabled: false}}`, s.address))
	if !hasSpans {
		return c.with(`service::pipelines::logs::exporters: [otlp_grpc]`)
	}
	c = c.with(`service::pipelines::logs::exporters: [otlp_grpc, apiserver_spans]`)
	return c.with(`service::pipelines::traces::exporters: [otlp_grpc]`)
}

// delays appends a block to a followed file several times, and times how long each takes to move a counter.
func delays(c contender, path, block string, counter *atomic.Int64, times int) (all []time.Duration, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := c.start(path)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	for i := range times + 1 {
		time.Sleep(time.Duration(i) * 37 * time.Millisecond) // Land at different points of the poll interval.
		before := counter.Load()
		written := time.Now()
		if _, err := file.WriteString(block); err != nil {
			return nil, err
		}
		for counter.Load() == before {
			if time.Since(written) > time.Minute {
				return nil, errors.New(c.name + " never sent the block")
			}
			time.Sleep(time.Millisecond)
		}
		all = append(all, time.Since(written))
	}
	return all[1:], nil // The first includes start-up.
}
