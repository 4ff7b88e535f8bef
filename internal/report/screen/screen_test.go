package screen

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/page"
)

func TestEveryLogFitsOneScreen(t *testing.T) {
	logs, err := filepath.Glob(logtest.Testdata("*/*.log"))
	require.NoError(t, err)
	require.NotEmpty(t, logs)
	colours := regexp.MustCompile("\x1b\\[[0-9]+m")
	inputs := [][]string{{logtest.Testdata("recorded")}}
	for _, log := range logs {
		inputs = append(inputs, []string{log})
	}
	for _, input := range inputs {
		r := logtest.Report(t, 0, input...)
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
		require.NoError(t, page.Write(io.Discard, r))
	}
}

func text(t *testing.T, r *report.Report, columns int, colour bool) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Write(&out, r, columns, colour))
	return out.String()
}
