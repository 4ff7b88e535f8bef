package apiserverlogreceiver

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestItNamesEtcdAsTheCommandDoes(t *testing.T) {
	log := logtest.EtcdAmidAPIServer(t)
	want := logtest.Convert(t, log)
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write(log)
		f.start(nil)
		f.flush()
		assert.Equal(t, want.ServiceLines(), f.parsed().ServiceLines())
	})
}
