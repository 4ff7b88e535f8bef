package storedqueuereceiver

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/apiserverlog/apiserverlog/internal/input/boltfile"
)

const (
	progressSuffix = ".sent"
	damagedSuffix  = ".damaged"
)

// queue is an exporter's persistent queue. Each item that the backend has not acknowledged is kept under its index,
// as a decimal key. The file is never written, so it stays whole for an exporter that is given it back.
type queue struct {
	path     string
	progress progress
}

// progress is stored beside a queue, so that each run of the collector gets further. Never rename a key.
type progress struct {
	// Next is the index after that of the last item that has been sent.
	Next uint64 `json:"next"`
	// Size and Modified are the queue's. If an exporter has used it since, the progress no longer holds.
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// unsent returns the indexes of the items that have not been sent, in order. A damaged queue gives some and an error.
func (q *queue) unsent() ([]uint64, error) {
	keys, keysErr := boltfile.Keys(q.path)
	info, err := os.Stat(q.path)
	if err != nil {
		return nil, err
	}
	q.resume(progress{Size: info.Size(), Modified: info.ModTime().UnixNano()})

	var indexes []uint64
	for _, key := range keys {
		index, err := strconv.ParseUint(key, 10, 64)
		if err == nil && index >= q.progress.Next {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return indexes, keysErr
}

// resume takes up the progress of this run or an earlier one, if that was made on the queue as it is now.
func (q *queue) resume(fresh progress) {
	if q.progress == (progress{}) {
		stored, _ := os.ReadFile(q.path + progressSuffix)
		_ = json.Unmarshal(stored, &q.progress) // Without it, items are only sent again.
	}
	if q.progress.Size != fresh.Size || q.progress.Modified != fresh.Modified {
		q.progress = fresh
	}
}

func (q *queue) item(index uint64) ([]byte, error) {
	return boltfile.Get(q.path, strconv.FormatUint(index, 10))
}

func (q *queue) markSent(index uint64) {
	q.progress.Next = index + 1
	encoded, _ := json.Marshal(q.progress)
	_ = os.WriteFile(q.path+progressSuffix, encoded, 0o600) // A full disk must not keep the queue from being sent.
}

func (q *queue) remove() error {
	if err := os.Remove(q.path); err != nil {
		return err
	}
	return q.forgetProgress()
}

func (q *queue) setAside() error {
	if err := os.Rename(q.path, q.path+damagedSuffix); err != nil {
		return err
	}
	return q.forgetProgress()
}

func (q *queue) forgetProgress() error {
	err := os.Remove(q.path + progressSuffix)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
