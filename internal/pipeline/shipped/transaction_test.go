package shipped

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicInTheNextConsumerIsRolledBack(t *testing.T) {
	for name, call := range map[string]func(*fixture) error{
		"a batch that ends the block": func(f *fixture) error { return f.Consume(f.t.Context(), batch("a", end, after)) },
		"a batch that holds more":     func(f *fixture) error { return f.Consume(f.t.Context(), batch("a", step, before)) },
		"a flush":                     func(f *fixture) error { return f.FlushAll(f.t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			// On the fake clock, a source that stays in use fails the test as a deadlock.
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.send(batch("a", header+opening, step))

				f.answer = func() error { panic("broken") }
				require.PanicsWithValue(t, "broken", func() { _ = call(f) })
				assert.Equal(t, f.heldBytes, f.sources.heldBytes, "no bytes stay reserved")

				f.answer = nil
				f.send(batch("a", end, after))
				assert.Equal(t, []string{wholeBlock, "After"}, f.output().Texts())
				assert.Zero(t, f.heldBytes)
			})
		})
	}
}
