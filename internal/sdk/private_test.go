package sdk

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
)

func TestAPrivateFieldThatHasGoneIsAnError(t *testing.T) {
	for _, path := range [][]string{{"gone"}, {"state", "gone"}, {"state", "rpcs"}} {
		ctx, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{})
		require.NoError(t, err)
		_, err = private(ctx, reflect.Slice, path...)
		require.ErrorContains(t, err, "has no field "+strings.Join(path, "."))
	}
}
