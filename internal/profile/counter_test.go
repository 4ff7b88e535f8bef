package profile

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHeavyNameIsFoundLate(t *testing.T) {
	c := NewCounter(100)
	for n := range 10_000 {
		c.Add(strconv.Itoa(n), 1)
		if n >= 9000 && n%10 == 0 {
			c.Add("heavy", 1)
		}
	}
	require.LessOrEqual(t, c.Len(), 100)
	assert.Equal(t, "heavy", c.Counts(1)[0].Name)
	assert.True(t, c.Pruned)
}
