package checkpoint

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
)

// Neither the name nor the text may change, because later releases must read what this one stores.
const (
	storedName = "receiver_apiserver_log_.checkpoints-01.json"
	storedPage = `{"version":2,"files":[{"number":65,"path":"0.log.gz","stamp":{"id":{"device":1,"inode":2},"size":3,"modified":4},` +
		`"seen_size":5,"head":{"length":6,"sum":7},"compressed":true,"finished":true,` +
		`"mark":{"offset":9,"tail":{"length":8,"sum":10},"sum":11,"skipped":true,"state":{"clock":{"year":2019}}}}]}`
)

func TestVersion2KeepsItsFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), storedName)
	require.NoError(t, os.WriteFile(path, []byte(storedPage), 0o600))
	directory, err := OpenDirectory(filepath.Dir(path), component.MustNewID("apiserver_log"), true)
	require.NoError(t, err)
	store, err := Load(t.Context(), directory)
	require.NoError(t, err)

	want := Checkpoint{
		Number: 65, Path: "0.log.gz", Stamp: Stamp{ID: FileID{Device: 1, Inode: 2}, Size: 3, Modified: 4},
		SeenSize: 5, Head: Digest{Length: 6, Sum: 7}, Compressed: true, Finished: true,
		Mark: Mark{Offset: 9, Tail: Digest{Length: 8, Sum: 10}, Sum: 11, Skipped: true, State: json.RawMessage(`{"clock":{"year":2019}}`)},
	}
	assert.Equal(t, []Checkpoint{want}, store.All())

	require.NoError(t, os.Remove(path))
	require.NoError(t, store.Save(t.Context()))
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, storedPage, string(saved))
	assert.Equal(t, 66, store.Add(want).Number)
}
