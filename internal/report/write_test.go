package report_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/report"
)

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
	var decoded report.Report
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
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if field.Anonymous {
					check(field.Type)
				} else if key != "" && key != "-" {
					assert.True(t, strings.Contains(string(docs), "`"+key+"`"), key) //nolint:testifylint // Contains would print the whole page.
					check(field.Type)
				}
			}
		}
	}
	check(reflect.TypeFor[report.Report]())
}
