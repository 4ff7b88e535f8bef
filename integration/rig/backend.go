package rig

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// Behaviour is how a backend treats a signal.
type Behaviour int32

// The behaviours of a backend.
const (
	Accept Behaviour = iota
	// Refuse asks for a retry.
	Refuse
	// Reject refuses for good.
	Reject
	// Hold keeps a batch waiting until the behaviour changes, and forgets it if its sender has gone.
	Hold
	// StoreAndHang stores a batch but never answers.
	StoreAndHang
	// These refuse with the code of their name, and give no time to retry after.
	Unauthenticated
	PermissionDenied
	ResourceExhausted
)

// refusals are the answers of the behaviours that store nothing.
var refusals = map[Behaviour]error{
	Refuse:            status.Error(codes.Unavailable, "try again later"),
	Reject:            status.Error(codes.InvalidArgument, "never send this again"),
	Unauthenticated:   status.Error(codes.Unauthenticated, "the token has expired"),
	PermissionDenied:  status.Error(codes.PermissionDenied, "the tenant is suspended"),
	ResourceExhausted: status.Error(codes.ResourceExhausted, "the quota is used up"),
}

// Signal holds how the backend treats either records or spans.
type Signal struct {
	behaviour atomic.Int32
	failed    atomic.Int64
	held      atomic.Int64
	delay     atomic.Int64
}

// SetDelay makes the backend take so long over each batch.
func (s *Signal) SetDelay(delay time.Duration) { s.delay.Store(int64(delay)) }

// Set changes how the next batches are treated.
func (s *Signal) Set(b Behaviour) { s.behaviour.Store(int32(b)) }

// Held returns how many records or spans are in the batches that have not been answered yet.
func (s *Signal) Held() int { return int(s.held.Load()) }

// Failed returns how many records or spans came in batches that were not acknowledged.
func (s *Signal) Failed() int { return int(s.failed.Load()) }

func (s *Signal) take(ctx context.Context, count int, store func() error) error {
	time.Sleep(time.Duration(s.delay.Load()))
	behaviour := Behaviour(s.behaviour.Load())
	s.held.Add(int64(count))
	defer s.held.Add(-int64(count))
	for behaviour == Hold {
		select {
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		case <-time.After(100 * time.Millisecond):
		}
		behaviour = Behaviour(s.behaviour.Load())
	}
	if behaviour == Accept {
		return store()
	}
	s.failed.Add(int64(count))
	if refusal := refusals[behaviour]; refusal != nil {
		return refusal
	}
	if err := store(); err != nil {
		return err
	}
	<-ctx.Done()
	return status.FromContextError(ctx.Err()).Err()
}

// Backend is an OTLP server, with gRPC's default limits, that fails on demand.
type Backend struct {
	Address        string
	Records, Spans Signal
	// Stop closes the server's port and connections.
	Stop  func()
	store harness.Backend
}

// NewBackend starts a server that hands what it accepts to store.
func NewBackend(t testing.TB, store harness.Backend) *Backend {
	t.Helper()
	b := &Backend{Address: harness.Address(t), store: store}
	b.Start(t)
	return b
}

// Start serves again after Stop.
func (b *Backend) Start(t testing.TB, options ...grpc.ServerOption) {
	t.Helper()
	b.Stop = harness.Serve(t, b.Address, b, options...)
}

// Set changes how both signals are treated.
func (b *Backend) Set(behaviour Behaviour) {
	b.Records.Set(behaviour)
	b.Spans.Set(behaviour)
}

// Failed sums both signals. A collector without a queue sends them one after the other, in either order.
func (b *Backend) Failed() int { return b.Records.Failed() + b.Spans.Failed() }

// AddLogs answers a batch of records.
func (b *Backend) AddLogs(ctx context.Context, logs plog.Logs) error {
	return b.Records.take(ctx, logs.LogRecordCount(), func() error { return b.store.AddLogs(ctx, logs) })
}

// AddTraces answers a batch of spans.
func (b *Backend) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	return b.Spans.take(ctx, traces.SpanCount(), func() error { return b.store.AddTraces(ctx, traces) })
}
