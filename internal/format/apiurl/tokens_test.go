package apiurl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMaskTokens(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		got, changed := MaskTokens(text)
		assert.Equal(t, want, got)
		assert.Equal(t, want != text, changed)
	}
	f("/x?access_token=a.b-c%3D=&limit=1", "/x?access_token=REDACTED&limit=1")
	f(`"/x?limit=1\u0026Token=abc\u0026sig=d","verb":"get"`, `"/x?limit=1\u0026Token=REDACTED\u0026sig=REDACTED","verb":"get"`)
	f("GET /x?token=abc: (1ms) 200", "GET /x?token=REDACTED: (1ms) 200")
	f(`Post \"https://a/b?X-Amz-Signature=abc\": EOF`, `Post \"https://a/b?X-Amz-Signature=REDACTED\": EOF`)
	f("/x?access_%74oken=abc&%73%69%67=d&100%=e", "/x?access_%74oken=REDACTED&%73%69%67=REDACTED&100%=e")
	f("/x?a=1;token=abc&b=2", "/x?a=1;token=REDACTED&b=2")
	f("/x?token=abc;def", "/x?token=REDACTED")
	for _, unchanged := range []string{
		"", "?", "?=", "/x?token=", "/x?token=REDACTED", "/x?continue=abc&labelSelector=token=a", "why? token=a", "--token=a",
	} {
		f(unchanged, unchanged)
	}
}

func TestMasksDoNotGrowATextWithoutBound(t *testing.T) {
	text := "/x?" + strings.Repeat("sig=Z&", 100_000)
	masked, _ := MaskTokens(text)
	assert.NotContains(t, masked, "Z")
	assert.Less(t, len(masked), len(text)+2*maxGrowth)
}
