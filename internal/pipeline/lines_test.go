package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// entriesOfFile returns the path of a file that holds a text, and its entries.
func entriesOfFile(t *testing.T, text string) (path string, entries []pipeline.Entry) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	inputs, err := input.Find([]string{path}, nil)
	require.NoError(t, err)
	_, err = pipeline.Run(t.Context(), pipeline.Source{Inputs: inputs}, func(batch *pipeline.Batch) error {
		for _, group := range batch.Groups {
			entries = append(entries, group.Entries...)
		}
		return nil
	})
	require.NoError(t, err)
	return path, entries
}

func TestAnEntryKnowsTheLineOnWhichItBegins(t *testing.T) {
	const (
		header  = "I0407 00:52:13.503100       1 a.go:1] "
		plain   = header + "a\n"
		opening = header + `Trace[1]: "Get" url:/x (07-Apr-2026 00:52:12.103) (total time: 1400ms):` + "\n"
		end     = "Trace[1]: [1.4s] [1.4s] END\n"
		cri     = "2026-04-07T00:52:13Z stderr "
		docker  = `{"log":"` + header + `a\n","stream":"stderr","time":"2026-04-07T00:52:13Z"}` + "\n"
		record  = `  {"timestamp": 1775523133503, "message": "` + header + `a"}`
	)
	f := func(name, text string, wantLast ...int) {
		t.Helper()
		_, entries := entriesOfFile(t, text)
		require.GreaterOrEqual(t, len(entries), len(wantLast), name)
		var got []int
		for _, e := range entries[len(entries)-len(wantLast):] {
			got = append(got, e.Raw.Line)
		}
		assert.Equal(t, wantLast, got, name)
	}
	export := func(records int) string {
		return "{\n \"events\": [\n" + strings.Repeat(record+",\n", records-1) + record + "\n ]\n}\n"
	}
	f("blank lines and a block", "\n"+plain+"\r\n"+opening+end+plain, 2, 4, 6)
	f("many runs", strings.Repeat(opening+end+plain, 5000), 14998, 15000)
	f("fragments", cri+"F "+plain+cri+"P "+plain+cri+"F b\n"+cri+"F "+plain, 1, 2, 4)
	f("lines that waited behind a broken one", header+"Trace[1]: \"Get\" url:/a\n"+plain+plain, 1, 2, 3)
	f("a JSON wrapper", docker+"\n"+docker, 1, 3)
	f("a long flattened line", plain+strings.Repeat(header+"a ", 5000)+"\n"+plain, 2, 2, 3)
	f("an indented export", export(2)+plain, 0, 0, 7)
	f("an export too large for a run", export(40_000)+plain, 0, 40_005)

	path, entries := entriesOfFile(t, plain+opening+end)
	assert.Equal(t, request.Place{File: path, Line: 2}, entries[1].Part.Place)
}
