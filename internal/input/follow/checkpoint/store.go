package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

const (
	// formatVersion is that of a page. Version 1 had no pages: see version1.go.
	formatVersion = 2
	// pageCount is how many keys the checkpoints are spread over. Only a page that has changed is
	// written, so one growing file costs little beside a thousand old ones.
	pageCount = 64
)

// page is the value of one key. Each is true without the others, so they need not be written at once.
type page struct {
	Version int          `json:"version"`
	Files   []Checkpoint `json:"files"`
}

func pageKey(index int) string { return fmt.Sprintf("checkpoints-%02d", index) }

// Store holds checkpoints in memory, and saves them on request. It is safe for concurrent use.
type Store struct {
	client storage.Client
	// saving keeps an older page from being written over a newer one.
	saving sync.Mutex

	mu         sync.Mutex
	pages      [pageCount]map[int]Checkpoint
	changed    [pageCount]bool
	nextNumber int
}

// Load returns a Store with what a client holds. The Store is usable even with an error,
// which names the checkpoints that could not be read and are left out.
func Load(ctx context.Context, client storage.Client) (*Store, error) {
	s := &Store{client: client}
	for i := range s.pages {
		s.pages[i] = map[int]Checkpoint{}
	}

	var gets []*storage.Operation
	for i := range pageCount {
		gets = append(gets, storage.GetOperation(pageKey(i)))
	}
	errs := []error{client.Batch(ctx, gets...)}
	hasPages := false
	for i, get := range gets {
		if get.Value != nil {
			hasPages = true
			errs = append(errs, s.loadPage(i, get.Value))
		}
	}
	if !hasPages && errs[0] == nil {
		return s, s.loadVersion1(ctx)
	}
	return s, errors.Join(errs...)
}

func (s *Store) loadPage(index int, encoded []byte) error {
	// The first save replaces a damaged page, and gives a Directory its own copy of one that it has inherited.
	s.changed[index] = true
	var stored page
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return fmt.Errorf("%s is damaged: %w", pageKey(index), err)
	}
	if stored.Version != formatVersion {
		return fmt.Errorf("%s has the unknown version %d", pageKey(index), stored.Version)
	}
	var err error
	for _, c := range stored.Files {
		if !c.valid() || c.Number%pageCount != index {
			err = fmt.Errorf("%s is damaged: a checkpoint is impossible", pageKey(index))
			continue
		}
		s.pages[index][c.Number] = c
		s.nextNumber = max(s.nextNumber, c.Number+1)
	}
	return err
}

// All returns the checkpoints, oldest first.
func (s *Store) All() []Checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Checkpoint
	for _, checkpoints := range s.pages {
		all = slices.AppendSeq(all, maps.Values(checkpoints))
	}
	slices.SortFunc(all, byNumber)
	return all
}

func byNumber(a, b Checkpoint) int { return cmp.Compare(a.Number, b.Number) }

// Add stores a new checkpoint, and returns it with its number.
func (s *Store) Add(c Checkpoint) Checkpoint {
	s.mu.Lock()
	c.Number = s.nextNumber
	s.nextNumber++
	s.mu.Unlock()
	s.Put(c)
	return c
}

// Put replaces the checkpoint that has the same number.
func (s *Store) Put(c Checkpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[c.Number%pageCount][c.Number] = c
	s.changed[c.Number%pageCount] = true
}

// Get returns the checkpoint that has a number.
func (s *Store) Get(number int) Checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pages[number%pageCount][number]
}

// Change edits a checkpoint in one step, so that two goroutines can each keep a part of it.
func (s *Store) Change(number int, edit func(*Checkpoint)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.pages[number%pageCount][number]
	edit(&c)
	s.pages[number%pageCount][number] = c
	s.changed[number%pageCount] = true
}

// Delete forgets a checkpoint.
func (s *Store) Delete(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pages[number%pageCount], number)
	s.changed[number%pageCount] = true
}

// Save writes the pages that have changed. After an error, the next call writes them again.
func (s *Store) Save(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()

	changed := s.takeChangedPages()
	if len(changed) == 0 {
		return nil
	}
	err := s.write(ctx, changed)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for index := range changed {
			s.changed[index] = true
		}
	}
	return err
}

func (s *Store) takeChangedPages() map[int]page {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := map[int]page{}
	for index, checkpoints := range s.pages {
		if s.changed[index] {
			changed[index] = page{Version: formatVersion, Files: slices.SortedFunc(maps.Values(checkpoints), byNumber)}
			s.changed[index] = false
		}
	}
	return changed
}

func (s *Store) write(ctx context.Context, pages map[int]page) error {
	var sets []*storage.Operation
	for index, changed := range pages {
		encoded, err := json.Marshal(changed)
		if err != nil {
			return err
		}
		sets = append(sets, storage.SetOperation(pageKey(index), encoded))
	}
	return s.client.Batch(ctx, sets...)
}
