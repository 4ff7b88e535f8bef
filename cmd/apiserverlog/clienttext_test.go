package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestANameForgesNoFinding(t *testing.T) {
	path := logtest.Testdata("client-text/name-imitates-entries.log")
	out := logtest.Run(t, logtest.Options{}, path)
	require.Len(t, out.Records, 1)
	blocks := out.SpansOfType("block")
	require.Len(t, blocks, 1)
	assert.Equal(t, "Update configmaps", blocks[0].Name())
	assert.Equal(t, "5b0547b8063041668a82e05d733f8dbf", blocks[0].TraceID().String())

	report := output(t, "report", "--json", path)
	assert.Regexp(t, `"slow_requests": *1\b`, report)
	assert.Regexp(t, `"incidents": *\[\]`, report)
}

func TestABannerInAValueRelabelsNothing(t *testing.T) {
	out := logtest.Run(t, logtest.Options{}, logtest.Testdata("client-text/banner-in-value.log"))
	var got []string
	for _, r := range out.Records {
		got = append(got, logtest.Get(r.Resource, "service.name")+" "+r.SeverityText())
	}
	assert.Equal(t, []string{"kube-apiserver INFO", "kube-apiserver ERROR", "kube-apiserver ERROR"}, got)
}

func TestABlockWithTwoReadingsIsMarkedAndCounted(t *testing.T) {
	path := logtest.Testdata("client-text/accept-imitates-fields.log")
	out := logtest.Run(t, logtest.Options{}, path)
	blocks := out.SpansOfType("block")
	require.Len(t, blocks, 1)
	assert.Equal(t, "25451e2cb9644d5e84f86cf1d41c5d1f", blocks[0].TraceID().String(), "both readings have this id")
	for _, attributes := range []map[string]any{blocks[0].Attributes().AsRaw(), out.Records[3].Attributes().AsRaw()} {
		assert.Equal(t, true, attributes["apiserver.log.ambiguous"])
		for _, key := range []string{"client.address", "user_agent.original", "url.path", "apiserver.resource"} {
			assert.NotContains(t, attributes, key)
		}
	}
	assert.Regexp(t, `"slow_requests": *1\b`, output(t, "report", "--json", path))
}

func TestAPaddedNameForgesNothingAndHidesNothing(t *testing.T) {
	const entry = "E0407 00:52:14.000000       1 a.go:1] real\n"
	inCRI := logtest.Wrapper{Line: logtest.CRI(16<<10, time.UTC)}
	for name, block := range logtest.PaddedBlocks() {
		t.Run(name, func(t *testing.T) {
			for _, log := range []string{entry + block + entry, inCRI.Wrap(entry + block + entry)} {
				out := logtest.Convert(t, log)
				var severities []string
				for _, r := range out.Records {
					if r.SeverityText() != "" {
						severities = append(severities, r.SeverityText())
					} else {
						require.Equal(t, "entry_size", logtest.Get(r.Attributes(), "apiserver.log.limit"))
					}
				}
				require.Len(t, severities, 3)
				assert.Equal(t, []string{"ERROR", "INFO", "ERROR"}, severities)
				assert.Len(t, out.Spans, 2)
				assert.GreaterOrEqual(t, len(strings.Join(out.Texts(), "")), len(strings.ReplaceAll(block, "\n", ""))-100, "the text passes on")
			}
			folder := folderOf(t, map[string]string{"a.log": block})
			report := output(t, "report", "--json", filepath.Join(folder, "a.log"))
			assert.Regexp(t, `"slow_requests": *1\b`, report)
			assert.Regexp(t, `"incidents": *\[\]`, report)
		})
	}
}

func TestEntriesAfterABlockThatWasCutInANameAllCount(t *testing.T) {
	cut, _, _ := strings.Cut(logtest.BlockNaming("a\nb"), "\n")
	const entries = 12_000
	entry := "E0407 00:52:14.000000       1 a.go:1] " + strings.Repeat("x", 400) + "\n"
	out := logtest.Convert(t, cut+"\n"+strings.Repeat(entry, entries))
	count := 0
	for _, r := range out.Records {
		if r.SeverityText() == "ERROR" {
			count++
		}
	}
	assert.Equal(t, entries, count)
}

func TestAPaddedHeaderHidesNoBlock(t *testing.T) {
	block := strings.Replace(logtest.BlockNaming("a"), "curl", strings.Repeat("y", 1<<20), 1)
	for _, log := range []string{block, logtest.Wrapper{Line: logtest.CRI(16<<10, time.UTC)}.Wrap(block)} {
		blocks := logtest.Convert(t, log).SpansOfType("block")
		require.Len(t, blocks, 1)
		assert.Equal(t, logtest.SecretTraceID, blocks[0].TraceID().String())
	}
}
