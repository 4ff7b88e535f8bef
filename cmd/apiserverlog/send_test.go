package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConvertPrintsABackendsWarningSafely(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"partialSuccess":{"errorMessage":"90% of quota\u001b[2J"}}`)
	}))
	defer backend.Close()

	code, _, stderr := convert(t, blockEntry, "--otlp-endpoint", backend.URL)
	assert.Zero(t, code)
	assert.Contains(t, stderr, `the backend took the logs with a warning: 90% of quota\x1b[2J`)
	assert.Contains(t, stderr, `the backend took the traces with a warning: 90% of quota\x1b[2J`)
	assert.Contains(t, stderr, "sent 1 record and 1 span")
}

func TestConvertFailsWhenOneSignalIsNotFound(t *testing.T) {
	for _, missing := range []string{"/v1/logs", "/v1/traces"} {
		backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == missing {
				w.WriteHeader(http.StatusNotFound)
			}
		}))
		code, _, stderr := convert(t, blockEntry, "--otlp-endpoint", backend.URL)
		backend.Close()

		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, missing+": 404 Not Found")
		assert.Contains(t, stderr, "check the endpoint")
		assert.NotContains(t, stderr, "sent 1 record")
	}
}
