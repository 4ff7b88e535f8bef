package follow

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStoredStateKeepsItsFormat(t *testing.T) {
	stored := map[string]any{
		"apiserver.log.state": `{"clock":{"year":2019,"month":12,"day":31,"offset":3600},` +
			`"position":{"banner":"kubelet","begun":true,"mid_entry":true},"head":{"length":10,"sum":7}}`,
	}
	state, known := loadState(stored)
	require.True(t, known)
	saved := map[string]any{}
	state.save(saved)
	assert.Equal(t, stored, saved)
}

func TestADamagedStateCountsAsNone(t *testing.T) {
	for _, stored := range []any{nil, 7, "", "{", `{"clock":{"year":2019,"month":13,"day":1}}`} {
		_, known := loadState(map[string]any{stateKey: stored})
		assert.False(t, known, "%v", stored)
	}
}
