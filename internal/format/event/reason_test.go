package event

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReasonAndErrorType(t *testing.T) {
	f := func(text, wantReason, wantType string) {
		t.Helper()
		assert.Equal(t, wantReason, Reason(text), text)
		assert.Equal(t, wantType, ErrorTypeOf(text), text)
	}
	const expired = "x509: certificate has expired or is not yet valid: current time 2024-02-16T06:35:01Z is after 2024-02-03T03:37:19Z"
	const early = "x509: certificate has expired or is not yet valid: current time 2023-07-13T15:30:47Z is before 2023-07-13T15:30:52Z"
	f("", "", OtherError)
	f("context canceled", "context canceled", "canceled")
	f(`failed to call webhook: Post "https://a/b": dial tcp 10.0.0.1:443: connect: connection refused`, "connect: connection refused", "connection_refused")
	f(`Get "https://a/b": No agent available`, "No agent available", "unreachable")
	f(`Get "https://a/b": EOF`, "EOF", "connection_closed")
	f(`Post "https://a/b": service "s" not found`, `service "s" not found`, "service_not_found")
	f(`Post "https://a/b": no endpoints available for service "s"`, `no endpoints available for service "s"`, "no_endpoints")
	f(`failed: bad status from https://a/b: 503`, "bad status from https://a/b: 503", "unavailable")
	f(`ended with: too old resource version: 1 (2)`, "too old resource version: 1 (2)", "compacted")

	// gRPC.
	f(`connection error: desc = "transport: authentication handshake failed: `+expired+`"`, expired, "certificate_expired")
	f(`context deadline exceeded: connection error: desc = "transport: remote error: tls: internal error"`, "remote error: tls: internal error", "tls")
	f(`rpc error: code = Unavailable desc = transport is closing`, "transport is closing", OtherError)
	f(`context deadline exceeded: connection error: desc = "transport: dial unix /a.sock: connect: no such file or directory"; reinitializing...`,
		"connect: no such file or directory", "no_such_file")

	// Aggregates.
	f("["+early+", verifying certificate SN=1, SKID=, AKID=AA:BB failed: "+early+"]", early, "not_yet_valid")
	f("[invalid bearer token, service account token has expired]", "service account token has expired", "token_expired")
	f("[service account token is not valid yet, invalid bearer token]", "service account token is not valid yet", "not_yet_valid")
	f("[invalid bearer token, Token used before issued]", "Token used before issued", "not_yet_valid")
	f("[invalid bearer token, oidc: verify token: oidc: token is expired (Token Expiry: 2024-01-01)]", "oidc: token is expired (Token Expiry: 2024-01-01)", "token_expired")

	// Go syntax.
	f(`&errors.errorString{s:"http: Handler timeout"}`, "http: Handler timeout", "timeout")
	f(`&errors.errorString{s:"a: b c"}: context canceled`, "context canceled", "canceled")
	f(`rpctypes.EtcdError{code:0x8, desc:"etcdserver: mvcc: database space exceeded"}`, "etcdserver: mvcc: database space exceeded", "etcd_out_of_space")
	f(`context.deadlineExceededError{}`, "context deadline exceeded", "timeout")

	f(`pods is forbidden: User "a" cannot list: RBAC: clusterrole "b" not found`, `clusterrole "b" not found`, "forbidden")
	f("audit buffer queue blocked\nImpacted events:\nAUDIT: id=\"1\"", "audit buffer queue blocked", OtherError)
	f(strings.Repeat("é", 200), strings.Repeat("é", 78)+"…", OtherError)
}

func TestRoutineAtStart(t *testing.T) {
	assert.True(t, IsRoutineAtStart("apiserver.api_group.skipped"))
	assert.True(t, IsRoutineErrorAtStart("apiserver.api_group.skipped", ""))
	assert.False(t, IsRoutineAtStart("apiserver.grpc.connection_failed"))
	assert.True(t, IsRoutineErrorAtStart("apiserver.grpc.connection_failed", "canceled"))
	assert.False(t, IsRoutineErrorAtStart("apiserver.grpc.connection_failed", "certificate_expired"))
	assert.False(t, IsRoutineErrorAtStart("", ""))
	for _, e := range Catalogue {
		if e.RoutineAtStart {
			assert.NotContains(t, e.Keys(), "error.type", "the error of %s can be a real fault", e.Name)
		}
	}
}

func FuzzReason(f *testing.F) {
	for _, seed := range []string{`a: b: "c d"`, `[a, b: EOF]`, `x{s:"a"}`, `]`, `: [`, `"`, `a (b: c`, "desc = ", "a: : 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reason := Reason(text)
		require.LessOrEqual(t, len(reason), maxReasonLen)
		require.True(t, utf8.ValidString(reason))
		require.NotContains(t, reason, "\n")
		require.NotEmpty(t, ErrorTypeOf(text))
	})
}
