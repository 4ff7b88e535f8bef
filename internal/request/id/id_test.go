package id

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The ids in this file were computed with Python's hashlib, not with this package.
// They are a public contract, so a failure here calls for a change to the code, never to the id.
// A digest can be checked in a shell: printf 'a\0b\0' | sha256sum

func TestOf(t *testing.T) {
	f := func(want string, parts ...string) {
		t.Helper()
		digest := Of(parts...)
		assert.Equal(t, want, hex.EncodeToString(digest[:]), "%q", parts)
	}
	// The bounds between parts count.
	f("8fb20ef63ced4145fc2e983ffe597d1dcff39154c3bf21f0fa9dde6a0c50fdc9", "a", "b")
	f("969caaeb3626c0d5695eefa6aea53305b312b33d505272adc6cb24450650c243", "ab")
	f("de82794c205e7b988ea053270405e257f8b49c52f854c6b960beef3709bcaaf2", "ab", "")

	// Spaces and control characters do not count, so a zero byte cannot imitate a bound.
	f("969caaeb3626c0d5695eefa6aea53305b312b33d505272adc6cb24450650c243", " a \t\r\nb\n")
	f("969caaeb3626c0d5695eefa6aea53305b312b33d505272adc6cb24450650c243", "a\x00\x1fb")

	// Every byte above the space counts, also those of a no-break space.
	f("cecd9d29085c513cf3e773c26f38577df2b1ac1da27ca88d201c98ea6abb4794", "a!\x7f\u00a0b")

	// A long entry is hashed whole.
	f("1a66cccf5a2be0cde02abd008dce4c1ce2fd6979f3bdc02fc99cc67b85fe89c1", strings.Repeat("ab ", 2000), "c")
}

func TestTraceAndSpanOfADigest(t *testing.T) {
	digest := Of("a", "b")
	assert.Equal(t, "8fb20ef63ced4145fc2e983ffe597d1d", traceHex(digest.Trace()))
	assert.Equal(t, "cff39154c3bf21f0", spanHex(digest.Span()))
	assert.Equal(t, "0000000000000001", spanHex(Digest{}.Span()), "a span id is never zero")
}

func TestFromAudit(t *testing.T) {
	f := func(name, auditID, want string) {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, want, traceHex(FromAudit(auditID)))
		})
	}
	f("a UUID", "ef6d134a-4c51-4edb-8ac7-1c536d673d1c", "ef6d134a4c514edb8ac71c536d673d1c")
	f("a UUID in capitals", "EF6D134A-4C51-4EDB-8AC7-1C536D673D1C", "ef6d134a4c514edb8ac71c536d673d1c")
	f("a UUID without dashes", "ef6d134a4c514edb8ac71c536d673d1c", "ef6d134a4c514edb8ac71c536d673d1c")

	f("the nil UUID", "00000000-0000-0000-0000-000000000000", "1cadbeba64f03bd941a0a2324bcaff26")
	f("the nil UUID without dashes", strings.Repeat("0", 32), "b0cf8354f92e4d3aa9e7295c50773b9c")
	f("a UUID with a letter that is not a digit", "ef6d134a-4c51-4edb-8ac7-1c536d673d1x", "7e386a84f640f853c87a9cee29c26f5e")
	f("a UUID with a dash out of place", "ef6d134-a4c51-4edb-8ac7-1c536d673d1c", "e99f6fac9378fe745f286f8ca68337cd")
	f("a UUID with a space after it", "ef6d134a-4c51-4edb-8ac7-1c536d673d1c ", "8577381b03e1f175bb78109d9f1c3125")
	f("a client's own id", "my-request", "c13a4953070c13fb7998f01641d88b6b")
	f("white space", " my-\trequest\n", "c13a4953070c13fb7998f01641d88b6b")
	f("no id", "", "256dd43ef108229f0223f3ea43f283c2")

	// The log keeps 64 bytes of an id, and an audit event keeps them all.
	const of63Bytes = "a331c0b98190cd3fea0ad80b7efc4e43"
	const of64Bytes = "2985d27b07779cebf12e4c7014aced64"
	start := strings.Repeat("a", 63)
	f("63 bytes", start, of63Bytes)
	f("64 bytes", start+"a", of64Bytes)
	f("a longer id", start+"a and more", of64Bytes)
	f("white space counts towards the cut", " "+start+"a", of63Bytes)
	f("a character across the cut", start+"é", of63Bytes)
	f("that character as the log cut it", start+"\xc3", of63Bytes)
	f("that character once it is replaced", start+"\uFFFD", of63Bytes)

	const of61Bytes = "5308c8e30491619f78b49ad3ed4457c7"
	f("a character of four bytes across the cut", start[:61]+"\U0001F600", of61Bytes)
	f("its replacement, which fits before the cut", start[:61]+"\uFFFD", of61Bytes)
}

func TestBelow(t *testing.T) {
	f := func(root string, n int, want string) {
		t.Helper()
		assert.Equal(t, want, spanHex(Below([8]byte(decode(t, root)), n)), "span %d below %s", n, root)
	}
	f("0123456789abcdef", 0, "0123456789abcdef")
	f("0123456789abcdef", 1, "9f5abf2108f64a04")
	f("0123456789abcdef", 2, "3d9238da8840c619")
	f("0123456789abcdef", 10_000, "58262363d73ac23f")

	// A sum of zero is not a valid id.
	f("0000000000000000", 0, "0000000000000001")
	f("61c8864680b583eb", 1, "0000000000000001")
}

func TestRequestSpan(t *testing.T) {
	trace := [16]byte(decode(t, "ef6d134a4c514edb8ac71c536d673d1c"))
	assert.Equal(t, "36c5bbeeba13b833", spanHex(RequestSpan(trace)))
}

func TestIsUUID(t *testing.T) {
	assert.True(t, IsUUID("ef6d134a-4c51-4edb-8ac7-1c536d673d1c"))
	assert.True(t, IsUUID("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"), "only the shape is checked")
	assert.False(t, IsUUID("ef6d134a4c514edb8ac71c536d673d1c"))
	assert.False(t, IsUUID("ef6d134a-4c51-4edb-8ac7-1c536d673d1c0"))
	assert.False(t, IsUUID("ef6d134a-4c51-4edb-8ac701c536d673d1c"))
	assert.False(t, IsUUID(""))
}

func traceHex(trace [16]byte) string { return hex.EncodeToString(trace[:]) }

func spanHex(span [8]byte) string { return hex.EncodeToString(span[:]) }

func decode(t *testing.T, digits string) []byte {
	t.Helper()
	decoded, err := hex.DecodeString(digits)
	require.NoError(t, err)
	return decoded
}
