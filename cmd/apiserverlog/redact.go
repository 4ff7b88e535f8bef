package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/redact"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
)

const redactedNote = "Names, and all words that are not known to be harmless, are replaced by pseudonyms."

// flagError matches the start of an error about a flag, which quotes only what the user typed.
var flagError = regexp.MustCompile(`^--[a-z-]+( and --[a-z-]+)?: `)

// redaction stands between a report and all its outputs. Without --redact, its methods change nothing.
type redaction struct {
	isWanted bool
	table    string
	// arguments are the paths of the logs, as the user typed them.
	arguments []string
	// redactor is nil until start, and without --redact.
	redactor *redact.Redactor
}

func (r *redaction) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.isWanted, "redact", false, "replace names and addresses by pseudonyms, so that the report can be shared")
	cmd.Flags().StringVar(&r.table, "redact-names", "", "redact, and keep who is behind each pseudonym in `FILE`, which later runs go on from")
}

// start checks the flags. The page is the path of --html, or "".
func (r *redaction) start(cmd *cobra.Command, arguments []string, page string) error {
	hasTable := cmd.Flags().Changed("redact-names")
	if !r.isWanted && !hasTable {
		return nil
	}
	r.redactor = redact.New()
	r.arguments = arguments
	r.allowPageNotice(page)
	if !hasTable {
		return nil
	}
	if r.table == "" || r.table[0] == '-' {
		return errors.New("--redact-names: want a file's name")
	}
	if err := r.redactor.LoadTable(r.table); err != nil {
		return fmt.Errorf("--redact-names: %w", err)
	}
	for _, path := range append([]string{page}, arguments...) {
		if isSameFile(r.table, path) {
			return errors.New("--redact-names: the file is also the page or a log; choose another name")
		}
	}
	return nil
}

// allowPageNotice keeps the line readable that tells the user where the page is.
func (r *redaction) allowPageNotice(page string) {
	var notice strings.Builder
	notify(&notice, "the page is in %s", page)
	r.redactor.Allow(strings.TrimSuffix(notice.String(), "\n"))
}

func isSameFile(a, b string) bool {
	infoOfA, errOfA := os.Stat(a)
	infoOfB, errOfB := os.Stat(b)
	return errOfA == nil && errOfB == nil && os.SameFile(infoOfA, infoOfB)
}

// failure hides what an error may quote of a log. What the user typed stays, so that a mistake in it can be found.
func (r *redaction) failure(err error) error {
	if r.redactor == nil || err == nil {
		return err
	}
	// Joined errors are taken apart as errors and not as lines, because a log can start a line with any text.
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return errors.New(r.message(err.Error()))
	}
	var each []error
	for _, one := range joined.Unwrap() {
		each = append(each, r.failure(one))
	}
	return errors.Join(each...)
}

// message redacts the text of one error.
func (r *redaction) message(text string) string {
	if flagError.MatchString(text) {
		return text
	}
	for _, path := range r.arguments {
		if reason, isAboutPath := strings.CutPrefix(text, path+": "); isAboutPath {
			return path + ": " + r.redactor.Text(reason)
		}
	}
	return r.redactor.Text(text)
}

func (r *redaction) saveTable() error {
	if r.table == "" {
		return nil
	}
	if err := r.redactor.SaveTable(r.table); err != nil {
		return fmt.Errorf("--redact-names: %w", err)
	}
	return nil
}

func (r *redaction) learnSource(source pipeline.Source) {
	if r.redactor == nil {
		return
	}
	for _, in := range source.Inputs {
		r.redactor.LearnPath(in.Path)
	}
}

func (r *redaction) learn(batch *pipeline.Batch) {
	if r.redactor != nil {
		r.redactor.Learn(batch)
	}
}

// final returns the figures that may be shown.
func (r *redaction) final(figures *report.Report) *report.Report {
	return r.apply(figures, redact.Copy)
}

// preview is final for a live screen.
func (r *redaction) preview(figures *report.Report) *report.Report {
	return r.apply(figures, redact.Preview)
}

func (r *redaction) apply(figures *report.Report, copyOf func(*redact.Redactor, *report.Report) *report.Report) *report.Report {
	if r.redactor == nil {
		return figures
	}
	// The user chose the zone, and every time shows its offset.
	r.redactor.Allow(figures.Timezone)
	redacted := copyOf(r.redactor, figures)
	redacted.Notes = append(redacted.Notes, redactedNote)
	// A pseudonym can be looked up as soon as it is shown. The table is saved again at the end, which reports a failure.
	_ = r.saveTable()
	return redacted
}

// notices returns where to print whole lines that may quote a log or a path.
func (r *redaction) notices(stderr io.Writer) io.Writer {
	if r.redactor == nil {
		return stderr
	}
	return redactedLines{stderr, r.redactor}
}

// redactedLines needs each line in one Write.
type redactedLines struct {
	out      io.Writer
	redactor *redact.Redactor
}

func (w redactedLines) Write(line []byte) (int, error) {
	// Redacting decodes, and so can bring back a character that was escaped.
	redacted := w.redactor.Text(strings.TrimSuffix(string(line), "\n"))
	_, err := fmt.Fprintln(w.out, terminal.Escape(redacted))
	return len(line), err
}
