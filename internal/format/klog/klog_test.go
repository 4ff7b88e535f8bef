package klog

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

func TestHeader(t *testing.T) {
	var h Header
	message, ok := h.Parse("E0407 00:05:39.643471 1554024 dir/controller.go:146]  two spaces]")
	require.True(t, ok)
	assert.Equal(t, " two spaces]", message)
	assert.Equal(t, Header{'E', clock.Wall{Month: 4, Day: 7, Nanos: 339_643_471_000}, 1554024, "dir/controller.go", 146}, h)

	assert.True(t, IsHeader("I0229 23:59:59.000000 1 ???:1]"))
	for _, text := range []string{
		"D0407 00:05:39.643471 1 a.go:1] x", "I1307 00:05:39.643471 1 a.go:1] x", "I0407 24:05:39.643471 1 a.go:1] x",
		"I0407 00:05:39.64x471 1 a.go:1] x", "I0407 00:05:39.643471 a.go:1] x", "I0407 00:05:39.643471 1 a.go] x", "I0407 00:05:39.643471 1 a.go:1",
	} {
		assert.False(t, IsHeader(text), text)
	}
}

func TestFlattenedMultiLineValue(t *testing.T) {
	_, pairs, err := ParseStructured(`"m" err=< a > b , Header: x > logger="l"`, nil)
	require.NoError(t, err)
	assert.Equal(t, Pairs{{Key: "err", Value: "a > b , Header: x"}, {Key: "logger", Value: "l"}}, pairs)
}

func FuzzHeader(f *testing.F) {
	f.Add("I0407 00:05:37.770433       1 server.go:148] Version: v1.28.13")
	f.Fuzz(func(t *testing.T, text string) {
		var h Header
		if message, ok := h.Parse(text); ok {
			require.Equal(t, Message(text), message)
			require.True(t, h.Wall.Exists())
		}
	})
}

func FuzzStructured(f *testing.F) {
	f.Add("m", "\"m\" a=\"b\" c={\"d\":[1]} e=<\n\tf\n > g=map[h:i j:k] l=< m >")
	f.Fuzz(func(t *testing.T, value, text string) {
		_, pairs, _ := ParseStructured(text, nil)
		for _, pair := range pairs {
			require.True(t, !pair.JSON || gjson.Valid(pair.Value))
		}
		value = strings.ToValidUTF8(value, "")
		message, pairs, err := ParseStructured(strconv.Quote(value)+" k="+strconv.Quote(value), nil)
		require.NoError(t, err)
		require.Equal(t, []string{value, value}, []string{message, pairs.Get("k")})
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"ts":1775523133503.1,"caller":"a.go:1","msg":"m","v":0,"pod":{"name":"a"},"pods":[{"name":"a","namespace":"b"}]}`)
	f.Add(`{"level":"warn","ts":"2026-04-07T00:52:12.103456+0100","msg":"m"}`)
	f.Fuzz(func(t *testing.T, text string) {
		object, ok := jsontext.Object(text)
		line, err := ParseJSON(object, nil)
		if ok && err == nil {
			require.True(t, clock.Plausible(line.Date.Time))
			for _, pair := range line.Pairs {
				require.True(t, !pair.JSON || gjson.Valid(pair.Value))
			}
		}
	})
}
