package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

const (
	defaultColumns = 120
	// softMemoryLimit makes the garbage collector work harder instead of doubling a full heap.
	softMemoryLimit = 72 << 20
)

type reporter struct {
	inputFlags
	page, service string
	json          bool
}

func reportCommand() *cobra.Command {
	var r reporter
	cmd := &cobra.Command{
		Use:   "report [FILE or FOLDER...]",
		Short: "Say what was slow, for whom and why, and what failed",
		Long: `Report reads kube-apiserver logs and audit logs, in any wrapper, and shows on one screen
the slow requests with their causes, stalls, failing webhooks and errors. With no file,
or -, it reads standard input. Times are shown in the --timezone, else in UTC.`,
		Example: `  apiserverlog report kube-apiserver.log audit.log --html report.html
  kubectl -n kube-system logs kube-apiserver-node1 | apiserverlog report`,
		RunE: r.run,
	}
	r.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.page, "html", "", "also write a self-contained page to `FILE`")
	flags.BoolVar(&r.json, "json", false, "print the figures as JSON")
	flags.StringVar(&r.service, "service", "", "report on the component with this `NAME` (default: the apiserver)")
	return cmd
}

func (r *reporter) run(cmd *cobra.Command, arguments []string) error {
	zone, err := clock.ParseZone(r.timezone)
	if err != nil {
		return fmt.Errorf("--timezone: %w", err)
	}
	if cmd.Flags().Changed("html") {
		if err := checkPagePath(r.page, arguments, cmd.InOrStdin()); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
		r.record.KeepOriginal = true
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(softMemoryLimit))
	}
	gatherer := report.NewGatherer(report.Options{Zone: zone, Service: r.service, KeepEntries: r.page != ""})
	summary, readErr := r.read(cmd, arguments, func(b pipeline.Batch) error {
		gatherer.Add(b.Logs, b.Traces)
		return nil
	})
	// What was read of a damaged log is still worth a report.
	if readErr != nil && summary.Records == 0 {
		return readErr
	}
	printNotices(cmd.ErrOrStderr(), summary)
	return errors.Join(readErr, r.write(cmd, gatherer.Finish()))
}

func (r *reporter) write(cmd *cobra.Command, figures *report.Report) (err error) {
	out := cmd.OutOrStdout()
	if r.json {
		err = figures.WriteJSON(out)
	} else {
		err = figures.WriteText(out, columns(out), isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	}
	if err != nil || r.page == "" {
		return err
	}
	if err := writePage(r.page, figures); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	notify(cmd.ErrOrStderr(), "the page is in %s", r.page)
	return nil
}

func writePage(path string, figures *report.Report) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(figures.WriteHTML(file), file.Close())
}

// checkPagePath fails before a long read what would fail after it, or destroy a log.
func checkPagePath(path string, arguments []string, stdin io.Reader) error {
	if path == "" || path[0] == '-' {
		return fmt.Errorf("want a file's name, not %q", path)
	}
	page, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
		return err
	} else if err != nil {
		return err
	}
	if page.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	files, _ := input.Find(arguments) // Reading reports the error.
	for _, file := range files {
		log, err := os.Stat(file.Path)
		if redirected, ok := stdin.(*os.File); ok && file.Path == input.Stdin {
			log, err = redirected.Stat()
		}
		if err == nil && os.SameFile(page, log) {
			return fmt.Errorf("%s is one of the files to read; choose another name", path)
		}
	}
	// In "report --html a.log b.log" the first log would be lost.
	if page.Mode().IsRegular() && page.Size() > 0 && !isPage(path) {
		return fmt.Errorf("%s exists and is not a page; choose another name", path)
	}
	return nil
}

func isPage(path string) bool {
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".html" || extension == ".htm" {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const doctype = "<!doctype html>"
	start := make([]byte, len(doctype))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == doctype
}

func columns(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		return width
	}
	return defaultColumns
}
