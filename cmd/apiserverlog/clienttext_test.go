package main

import (
	"testing"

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
