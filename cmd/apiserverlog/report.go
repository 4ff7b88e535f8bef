package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/page"
	"github.com/apiserverlog/apiserverlog/internal/report/screen"
)

const (
	defaultColumns = 120
	// softMemoryLimit makes the garbage collector work harder instead of doubling a full heap.
	softMemoryLimit = 72 << 20
)

type reporter struct {
	inputFlags
	filterFlags
	page string
	json bool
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
	r.addFilterFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.page, "html", "", "also write a self-contained page to `FILE`")
	flags.BoolVar(&r.json, "json", false, "print the figures as JSON")
	return cmd
}

func (r *reporter) run(cmd *cobra.Command, arguments []string) error {
	source, err := r.source(cmd, arguments)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("html") {
		if err := page.CheckPath(r.page, source.Inputs, cmd.InOrStdin()); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(softMemoryLimit))
	}
	options, err := r.reportOptions(source)
	if err != nil {
		return err
	}
	options.KeepEntries = r.page != ""
	gatherer := report.NewGatherer(options)
	stopProgress := trackProgress(cmd.ErrOrStderr(), source)
	summary, readErr := pipeline.Run(cmd.Context(), source, func(batch *pipeline.Batch) error {
		gatherer.Add(batch)
		return nil
	})
	stopProgress()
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
		err = screen.Write(out, figures, columns(out), wantsColour(out))
	}
	if err != nil || r.page == "" {
		return err
	}
	if err := page.WriteFile(r.page, figures); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	notify(cmd.ErrOrStderr(), "the page is in %s", r.page)
	return nil
}

func wantsColour(out io.Writer) bool {
	return isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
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
