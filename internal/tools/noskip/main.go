// Command noskip runs go test with its own arguments, and fails if a test skips without an excuse.
//
//	noskip -race ./...
//
// It reads the events of go test -json, so it sees every skip, and prints what go test prints without that flag.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "noskip:", err)
		os.Exit(1)
	}
}

func run(arguments []string, out io.Writer) error {
	command := exec.Command("go", append([]string{"test", "-json"}, arguments...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	skips, readErr := printEvents(events, out)
	if err := errors.Join(readErr, command.Wait()); err != nil {
		return fmt.Errorf("go test: %w", err)
	}
	return checkSkips(skips, out)
}
