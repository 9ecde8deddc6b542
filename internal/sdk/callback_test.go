package sdk

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inCallbackAtDepth(depth int) bool {
	if depth == 0 {
		return InApply()
	}
	return inCallbackAtDepth(depth - 1)
}

// Assumption: the SDK runs the callback of an ApplyT on a goroutine of its own, from a function with the name that we look for.
func TestACallbackIsSeenAtAnyDepth(t *testing.T) {
	for _, depth := range []int{0, 500} {
		assert.False(t, inCallbackAtDepth(depth))
		v, err := Await(t.Context(), pulumi.String("").ToStringOutput().ApplyT(func(string) bool { return inCallbackAtDepth(depth) }))
		require.NoError(t, err)
		assert.Equal(t, true, v.V)
	}
}
