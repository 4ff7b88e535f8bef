package follow

import (
	"context"
	"os"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/apiserverlog/apiserverlog/internal/read"
)

// Each of the two checks for a copy-truncate often covers for the other, so each is tested alone here.
func TestOnlyAnOverwriteAbandonsARead(t *testing.T) {
	const (
		first   = header + "old 1\n"
		second  = header + "old 2\n"
		newText = header + "new 1\n" + header + "new 2\n"
	)
	nothing := func(string) error { return nil }
	overwrite := func(path string) error { return os.WriteFile(path, []byte(newText), 0o600) }
	rename := func(path string) error {
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
		return overwrite(path)
	}
	cases := map[string]struct {
		beforeRead    func(path string) error
		inHandler     func(path string) error
		run           string
		wantAbandoned bool
	}{
		"overwritten before the read": {beforeRead: overwrite, inHandler: nothing, run: header + "new 2\n", wantAbandoned: true},
		"overwritten in the handler":  {beforeRead: nothing, inHandler: overwrite, run: second, wantAbandoned: true},
		"renamed before the read":     {beforeRead: rename, inHandler: nothing, run: second},
		"renamed in the handler":      {beforeRead: nothing, inHandler: rename, run: second},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path, config := newLog(t)
				appendTo(t, path, first+second)
				follower := New(config, componenttest.NewNopTelemetrySettings(), func(context.Context, read.Batch) {})
				attributes := map[string]any{}
				middle := int64(len(first))
				follower.readChunk(t.Context(), chunk{path: path, runs: [][]byte{[]byte(first)}, end: middle}, attributes)

				require.NoError(t, c.beforeRead(path))
				follower.handle = func(context.Context, read.Batch) { assert.NoError(t, c.inHandler(path)) }
				next := chunk{path: path, runs: [][]byte{[]byte(c.run)}, start: middle, end: middle + int64(len(c.run))}
				go follower.readChunk(t.Context(), next, attributes)
				synctest.Wait()
				abandoned := len(follower.restartRequests) > 0
				assert.Equal(t, c.wantAbandoned, abandoned)
			})
		})
	}
}
