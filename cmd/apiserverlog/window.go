package main

import (
	"slices"
	"sync"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
)

const (
	// windowBytes bounds the memory of the entries that a live screen is made from.
	windowBytes = 24 << 20
	// parsedEntryBytes is about the size of a parsed entry without its text.
	parsedEntryBytes = 1500
)

// window holds the latest batches. A Gatherer can be finished only once,
// so each live screen comes from a new one, which is given these.
type window struct {
	lock sync.Mutex
	held windowContent
	// bytes is the size of the batches that are held.
	bytes int
}

// windowContent is what a window held at one moment.
type windowContent struct {
	batches []*pipeline.Batch
	// entries counts those of the batches, and entriesRead all that were ever added.
	entries     int64
	entriesRead int64
}

func (w *window) add(batch *pipeline.Batch) {
	w.lock.Lock()
	defer w.lock.Unlock()
	entries, bytes := measure(batch)
	w.held.batches = append(w.held.batches, batch)
	w.held.entries += entries
	w.held.entriesRead += entries
	w.bytes += bytes
	for w.bytes > windowBytes && len(w.held.batches) > 1 {
		entries, bytes = measure(w.held.batches[0])
		w.held.batches[0] = nil
		w.held.batches = w.held.batches[1:]
		w.held.entries -= entries
		w.bytes -= bytes
	}
}

func (w *window) content() windowContent {
	w.lock.Lock()
	defer w.lock.Unlock()
	content := w.held
	content.batches = slices.Clone(content.batches)
	return content
}

func measure(batch *pipeline.Batch) (entries int64, bytes int) {
	for _, group := range batch.Groups {
		entries += int64(len(group.Entries))
		for i := range group.Entries {
			bytes += parsedEntryBytes + len(group.Entries[i].Text)
		}
	}
	return entries, bytes
}
