package idle

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add(dump(true))
	f.Add("goroutine 1 [sleep]:\nmain.f()\ncreated by main.g in goroutine 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		all := parse(text)
		for id, g := range all {
			g.busy()
			if body := all.bodyOf(id); body != 0 {
				require.True(t, all[body].in(bodies))
			}
		}
	})
}
