package report

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryLogFitsOneScreen(t *testing.T) {
	logs, err := filepath.Glob(filepath.Join("..", "..", "testdata", "*", "*.log"))
	require.NoError(t, err)
	require.NotEmpty(t, logs)
	colours := regexp.MustCompile("\x1b\\[[0-9]+m")
	inputs := [][]string{{recorded("")}}
	for _, log := range logs {
		inputs = append(inputs, []string{log})
	}
	for _, input := range inputs {
		r := gatherFiles(t, 0, input...)
		for _, columns := range []int{60, 80, 100, 120} {
			screen := text(t, r, columns, false)
			assert.Equal(t, screen, colours.ReplaceAllString(text(t, r, columns, true), ""))
			if columns >= 100 {
				assert.LessOrEqual(t, strings.Count(screen, "\n"), screenLines, input)
			}
			for line := range strings.SplitSeq(screen, "\n") {
				assert.LessOrEqual(t, columnsOf(line), columns, line)
			}
		}
		require.NoError(t, r.WriteHTML(io.Discard))
	}
}

func TestLogTextCannotActOnATerminal(t *testing.T) {
	const hostile = `\u001b]0;x\u0007\u009b31m\u007f\u202e\r\udb40\udc01`
	event := strings.NewReplacer("alice", hostile, "kubectl", hostile, "pods", hostile).Replace(finished(1, podPath, 500, 0, 900))
	r := gather(t, event, `{"ts":1709640000000.5,"caller":"a.go:1","msg":"`+hostile+`","err":"x"}`+"\n")
	require.Len(t, r.Problems, 1)
	require.Contains(t, r.Clients[0].Name, "\x1b")

	var encoded strings.Builder
	require.NoError(t, r.WriteJSON(&encoded))
	for _, output := range []string{text(t, r, 120, false), encoded.String()} {
		assert.Equal(t, -1, strings.IndexFunc(output, func(c rune) bool { return c != '\n' && !unicode.IsPrint(c) }), output)
	}
	var decoded Report
	require.NoError(t, json.Unmarshal([]byte(encoded.String()), &decoded))
	assert.Equal(t, r.Clients, decoded.Clients)
}

func TestAnEmptyLog(t *testing.T) {
	r := gather(t, "")
	assert.Equal(t, "The log holds no entries of kube-apiserver.\n", text(t, r, 120, false))
	var encoded strings.Builder
	require.NoError(t, r.WriteJSON(&encoded))
	assert.NotContains(t, encoded.String(), "null")
}

func TestEveryKeyIsDocumented(t *testing.T) {
	docs, err := os.ReadFile(filepath.Join("..", "..", "docs", "report.md"))
	require.NoError(t, err)
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		if of.Kind() == reflect.Slice {
			check(of.Elem())
		} else if of.Kind() == reflect.Struct {
			for field := range of.Fields() {
				if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
					assert.True(t, strings.Contains(string(docs), "`"+key+"`"), key) //nolint:testifylint // Contains would print the whole page.
					check(field.Type)
				}
			}
		}
	}
	check(reflect.TypeFor[Report]())
}
