package jsontext

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

func FuzzObject(f *testing.F) {
	f.Add(`{"a":["}",{"b":"\\\""}]}`)
	f.Add(`{"a":"cut short`)
	f.Add(`{"a":` + strings.Repeat("[", limit.JSONDepth) + strings.Repeat("]", limit.JSONDepth) + `}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, ok := Object(text); !ok {
			return
		}
		require.True(t, json.Valid([]byte(text)))
		object := strings.TrimSpace(text)
		length, deepest := Span(object)
		require.Equal(t, len(object), length)
		require.LessOrEqual(t, deepest, maxDocumentDepth)
		require.Equal(t, deepest > limit.JSONDepth, TooDeep(text))
	})
}
