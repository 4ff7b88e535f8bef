package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestAnAuditLogGivenTwiceCountsEachWebhookFailureOnce(t *testing.T) {
	log := logtest.Read(t, recorded("v1.29.4-oracle.audit.jsonl"))
	once := gather(t, log).Webhooks
	require.Len(t, once, 10)
	assert.ElementsMatch(t, once, gather(t, log, log).Webhooks)
	assert.ElementsMatch(t, once, gather(t, log+log).Webhooks)
}

func TestRejectionsThatShareAnAuditIDAreEachCounted(t *testing.T) {
	rejection := func(start int) string {
		return strings.Replace(finished(1, podPath, 403, start, 1), `"code"`, `"message":"admission webhook \"a.example.com\" denied the request","code"`, 1)
	}
	r := gather(t, rejection(0)+rejection(1000)+rejection(0))
	require.Len(t, r.Webhooks, 1)
	assert.EqualValues(t, 2, r.Webhooks[0].Rejected)
}
