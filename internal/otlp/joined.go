package otlp

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
)

const (
	// maxJoined is how many of etcd's calls are held until all has been read, and likewise how many requests.
	maxJoined = 100_000
	// pipeWait is how long spans wait for the rest of a pipe, which may never end.
	pipeWait = 5 * time.Minute
)

// joinedSpans hands on converted batches, and after them the spans that need more than one log.
type joinedSpans struct {
	joiner  *span.Joiner
	consume func(Batch) error
	hasPipe bool
	expired time.Time
}

func newJoinedSpans(source pipeline.Source, consume func(Batch) error) *joinedSpans {
	settings := etcdcall.Settings{Wait: pipeWait, MaxWait: pipeWait, MaxHeld: maxJoined}
	return &joinedSpans{
		joiner:  span.NewJoiner(span.Options{}, settings),
		consume: consume,
		hasPipe: slices.ContainsFunc(source.Inputs, func(in input.Input) bool { return in.IsPipe }),
	}
}

func (j *joinedSpans) add(c converted) error {
	now := time.Now()
	j.joiner.Add(c.reading, now)
	err := j.send(c.Batch)
	if err != nil {
		return err
	}
	// Files end, so their output never depends on how fast they are read.
	if j.hasPipe && now.Sub(j.expired) > time.Second {
		j.expired = now
		j.joiner.Expire(now)
	}
	return j.sendReady()
}

// send hands on a batch, under whose spans etcd's can then go.
func (j *joinedSpans) send(batch Batch) error {
	j.joiner.MarkSent(span.RootsOf(batch.Traces))
	return j.consume(batch)
}

func (j *joinedSpans) sendReady() error {
	for _, traces := range j.joiner.Ready() {
		err := j.send(Batch{Logs: plog.NewLogs(), Traces: traces})
		if err != nil {
			return err
		}
	}
	return nil
}

// finish hands on all that has waited for the end.
func (j *joinedSpans) finish() error {
	j.joiner.FlushBlocks()
	err := j.sendReady()
	if err != nil {
		return err
	}
	j.joiner.FlushCalls()
	return j.sendReady()
}
