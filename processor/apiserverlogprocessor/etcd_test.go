package apiserverlogprocessor

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestItNamesEtcdAsTheCommandDoes(t *testing.T) {
	log := logtest.EtcdAmidAPIServer(t)
	want := logtest.Convert(t, log)
	for _, size := range []int{1, 7, 1000} {
		f := start(t, Config{})
		for lines := range slices.Chunk(strings.Split(strings.TrimSuffix(log, "\n"), "\n"), size) {
			f.send(batch(nil, lines...))
		}
		assert.Equal(t, want.ServiceLines(), f.finish().ServiceLines(), "%d lines a batch", size)
	}
}
