package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/screen"
	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	refreshInterval = 500 * time.Millisecond
	// restFactor times the length of a refresh passes before the next, so that refreshing takes at most a tenth of a core.
	restFactor = 9
)

// liveScreen shows the report of a window's entries while logs are being followed.
// On a terminal it draws in place. Anywhere else it adds a screen each time that the incidents change.
type liveScreen struct {
	out    io.Writer
	window window
	// report gathers the figures of some entries.
	report func(windowContent) *report.Report

	// figures is the latest report, and reported what it was made from, without the batches. figures is nil until there is an entry.
	figures  *report.Report
	reported windowContent
	// shown is the frame that the terminal shows, or the incidents that were last printed.
	shown string
}

// start refreshes the screen until stop is called. If it cannot write, it calls giveUp.
func (l *liveScreen) start(giveUp func()) (stop func()) {
	done := make(chan struct{})
	var refreshing sync.WaitGroup
	refreshing.Go(func() {
		for {
			began := time.Now()
			if err := l.refresh(); err != nil {
				giveUp()
				return
			}
			select {
			case <-done:
				return
			case <-time.After(max(refreshInterval, restFactor*time.Since(began))):
			}
		}
	})
	return func() {
		close(done)
		refreshing.Wait()
		l.close()
	}
}

func (l *liveScreen) refresh() error {
	content := l.window.content()
	if content.entriesRead != l.reported.entriesRead {
		l.figures = l.report(content)
		l.reported = content
		l.reported.batches = nil
	}
	if l.drawsInPlace() {
		return l.redraw()
	}
	return l.printIfChanged()
}

func (l *liveScreen) drawsInPlace() bool { return isTerminal(l.out) && os.Getenv("TERM") != "dumb" }

// redraw also runs when nothing was read, because the terminal's size can change.
func (l *liveScreen) redraw() error {
	frame := terminal.Frame(l.text(), columns(l.out), rows(l.out))
	if frame == l.shown {
		return nil
	}
	opening := ""
	if l.shown == "" {
		opening = terminal.ScrollAway(rows(l.out))
	}
	l.shown = frame
	_, err := io.WriteString(l.out, opening+frame)
	return err
}

func (l *liveScreen) printIfChanged() error {
	if l.figures == nil {
		return nil
	}
	incidents := incidentsOf(l.figures)
	if incidents == l.shown {
		return nil
	}
	l.shown = incidents
	_, err := io.WriteString(l.out, l.text()+"\n")
	return err
}

// incidentsOf names the incidents by what stays the same while they go on. It is never empty.
func incidentsOf(figures *report.Report) string {
	var names []string
	for _, incident := range figures.Incidents {
		names = append(names, fmt.Sprint(incident.Kind, incident.Culprits))
	}
	slices.Sort(names)
	return fmt.Sprint(names)
}

func (l *liveScreen) text() string {
	var text strings.Builder
	text.WriteString(l.status() + "\n\n")
	if l.figures != nil {
		_ = screen.Write(&text, l.figures, columns(l.out), wantsColour(l.out)) // A Builder takes all.
	}
	return text.String()
}

func (l *liveScreen) status() string {
	read := words.Plural(l.reported.entriesRead, "entry")
	switch {
	case l.figures == nil:
		return "LIVE  Waiting for the first entry. Ctrl-C ends."
	case l.reported.entries < l.reported.entriesRead:
		return fmt.Sprintf("LIVE  Only the last %s of %s. Ctrl-C prints the report of all.", words.Number(l.reported.entries), read)
	}
	return fmt.Sprintf("LIVE  %s so far. Ctrl-C prints the report.", read)
}

// close makes room for the final report.
func (l *liveScreen) close() {
	switch {
	case l.drawsInPlace():
		fmt.Fprint(l.out, terminal.Clear)
	case l.shown != "":
		fmt.Fprintf(l.out, "FINAL  The report of all that was read.\n\n")
	}
}

func rows(out io.Writer) int {
	const defaultRows = 24
	if file, ok := out.(*os.File); ok {
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > 0 {
			return height
		}
	}
	return defaultRows
}
