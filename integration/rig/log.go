package rig

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Log is a container's log file. Its entries take their numbers from a Ledger.
type Log struct {
	Path   string
	t      testing.TB
	ledger *Ledger

	mu        sync.Mutex // keeps a rotation out of a write
	file      *os.File
	rotations int
	// plain are the rotated files that are not compressed yet, oldest first.
	plain []string
}

// NewLog creates an empty log in a folder.
func NewLog(t testing.TB, ledger *Ledger, folder string) *Log {
	t.Helper()
	require.NoError(t, os.MkdirAll(folder, 0o700))
	return NewLogNamed(t, ledger, filepath.Join(folder, "0.log"))
}

// NewLogNamed creates an empty log at a path.
func NewLogNamed(t testing.TB, ledger *Ledger, path string) *Log {
	t.Helper()
	l := &Log{Path: path, t: t, ledger: ledger}
	l.open()
	t.Cleanup(func() { l.file.Close() })
	return l
}

func (l *Log) open() {
	var err error
	l.file, err = os.OpenFile(l.Path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(l.t, err)
}

// Append adds text to the file.
func (l *Log) Append(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.file.WriteString(text)
	assert.NoError(l.t, err)
}

// Write adds whole entries.
func (l *Log) Write(count int) {
	var lines []string
	first := l.ledger.issue(count)
	for e := first; e < first+entry(count); e++ {
		at := len(lines)
		if e.form() == Stdout && e > first {
			at-- // before the last line of the entry before it
		}
		lines = slices.Insert(lines, at, e.lines()...)
	}
	l.Append(strings.Join(lines, ""))
}

// Begin adds whole entries and then half the lines of one of a form. It returns that one's number and its other lines.
func (l *Log) Begin(form Form) (number int, rest string) {
	l.Write(len(cycle))
	for entry(l.ledger.Written()).form() != form {
		l.Write(1)
	}
	e := l.ledger.issue(1)
	lines := e.lines()
	half := (len(lines) + 1) / 2
	l.Append(strings.Join(lines[:half], ""))
	return int(e), strings.Join(lines[half:], "")
}

// Stream writes entries at a rate until stop is called. It pauses while three seconds' worth have
// not arrived, or else a collector on a busy machine would fall further and further behind.
func (l *Log) Stream(perSecond int) (stop func()) {
	return l.stream(perSecond, 3*perSecond)
}

// StreamWithoutPause keeps to its rate even if nothing arrives.
func (l *Log) StreamWithoutPause(perSecond int) (stop func()) {
	return l.stream(perSecond, math.MaxInt)
}

func (l *Log) stream(perSecond, maxBacklog int) (stop func()) {
	// The timeout bounds the load of a test that hangs.
	ctx, cancel := context.WithTimeout(l.t.Context(), 5*time.Minute)
	var writing sync.WaitGroup
	writing.Go(func() {
		start := time.Now()
		done := 0
		tick := time.Tick(20 * time.Millisecond)
		for ctx.Err() == nil {
			due := int(time.Since(start).Seconds() * float64(perSecond))
			room := max(maxBacklog-l.ledger.backlog(), 0)
			l.Write(min(due-done, room))
			done = due
			<-tick
		}
	})
	stop = func() {
		cancel()
		writing.Wait()
	}
	l.t.Cleanup(stop)
	return stop
}

// Rename rotates as a kubelet does: it compresses the older files, then renames the current one.
func (l *Log) Rename() {
	for _, path := range l.plain {
		l.compress(path)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.plain = []string{l.rotatedName()}
	require.NoError(l.t, os.Rename(l.Path, l.plain[0]))
	require.NoError(l.t, l.file.Close())
	l.open()
}

// CopyTruncate rotates as logrotate's copytruncate does, but loses no line between its two steps.
func (l *Log) CopyTruncate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	text, err := os.ReadFile(l.Path)
	require.NoError(l.t, err)
	require.NoError(l.t, os.WriteFile(l.rotatedName(), text, 0o600))
	require.NoError(l.t, l.file.Truncate(0))
}

func (l *Log) rotatedName() string {
	l.rotations++
	return fmt.Sprintf("%s.20260407-%06d", l.Path, l.rotations)
}

func (l *Log) compress(path string) {
	plain, err := os.Open(path)
	require.NoError(l.t, err)
	defer plain.Close()
	temporary, err := os.Create(path + ".tmp")
	require.NoError(l.t, err)
	defer temporary.Close()
	packer := gzip.NewWriter(temporary)
	_, err = io.Copy(packer, plain)
	require.NoError(l.t, err)
	require.NoError(l.t, packer.Flush())
	time.Sleep(250 * time.Millisecond) // A poll should meet the unfinished file.
	require.NoError(l.t, packer.Close())
	require.NoError(l.t, os.Rename(path+".tmp", path+".gz"))
	require.NoError(l.t, os.Remove(path))
}

// Empty discards the text of the current file.
func (l *Log) Empty() { require.NoError(l.t, l.file.Truncate(0)) }
