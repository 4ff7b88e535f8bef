// Command apiserverlog reads saved kube-apiserver logs, and converts them to OTLP or reports on them.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	_ "time/tzdata" // --timezone must work on a machine with no zone files.

	"github.com/spf13/cobra"

	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, arguments []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	root := &cobra.Command{
		Use:           "apiserverlog",
		Short:         "Turn kube-apiserver logs into structured records, spans and a report",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(convertCommand(), reportCommand(), requestsCommand())
	root.SetArgs(arguments)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		for line := range strings.Lines(err.Error()) {
			line = strings.TrimSpace(line)
			if line != "" {
				notify(stderr, "%s", line)
			}
		}
		return 1
	}
	return 0
}

// notify prints a line for the user. File names, log text and a backend's answers are all hostile.
func notify(stderr io.Writer, format string, values ...any) {
	fmt.Fprintln(stderr, "apiserverlog:", terminal.Safe(fmt.Sprintf(format, values...), 1000))
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
