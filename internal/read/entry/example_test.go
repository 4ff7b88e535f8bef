package entry_test

import (
	"fmt"

	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

func ExampleFramer() {
	framer := entry.Framer{Emit: func(e *entry.Entry) {
		fmt.Printf("%s %q\n", e.Origin.Writer, e.Text)
	}}
	framer.WriteRun(`2026-04-07T00:52:13Z stderr F panic: boom
2026-04-07T00:52:13Z stdout F hello
2026-04-07T00:52:13Z stderr P goroutine 1
2026-04-07T00:52:13Z stderr F  [running]:
`)
	framer.Flush()
	// Output:
	// stdout "hello"
	// stderr "panic: boom\ngoroutine 1 [running]:"
}
