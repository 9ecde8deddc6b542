package random

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/golden"
)

var shrink = flag.Int("shrink", 3, "how many failures to shrink")

func TestRandomProgramsTracked(t *testing.T)   { noFaults(t, Tracked) }
func TestRandomProgramsUntracked(t *testing.T) { noFaults(t, Untracked) }

func noFaults(t *testing.T, style Style) {
	left, all := *shrink, survey(t, style)
	for fault, share := range Ceilings {
		// A small sample may exceed a share by chance, so it gets three standard deviations and one program more.
		expected := share * float64(len(all))
		assert.LessOrEqual(t, float64(count(all, fault)), expected+3*math.Sqrt(expected)+1, fault)
	}
	for seed, found := range all {
		for fault, evidence := range found.Wrong() {
			t.Errorf("seed %d: %s: %s", seed, fault, evidence)
			if left--; left >= 0 {
				small, err := json.Marshal(Shrink(Generate(seed), func(c Case) bool { return Check(c, style)[fault] != "" }))
				require.NoError(t, err)
				t.Logf("shrunk, to keep in testdata/random: %s", small)
			}
		}
	}
}

// The controls: the same programs do show the faults that the library is for.
func TestStockGetters(t *testing.T) {
	wrong := survey(t, Stock)
	assert.Positive(t, count(wrong, PreviewFails))
	assert.Positive(t, count(wrong, EdgeMissing))
}

func TestStockGettersWithDependsOn(t *testing.T) {
	assert.Positive(t, count(survey(t, StockDependsOn), PreviewLies))
}

func TestKeptCases(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(golden.Root(), "testdata", "random", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			var c Case
			require.NoError(t, json.Unmarshal(text, &c))
			assert.Empty(t, Check(c, Tracked).Wrong())
			assert.Empty(t, Check(c, Untracked).Wrong())
		})
	}
}

func TestShrinkFindsTheSmallestCase(t *testing.T) {
	fails := func(c Case) bool { return Check(c, Stock)[PreviewFails] != "" }
	seed := uint64(1)
	for !fails(Generate(seed)) {
		seed++
	}
	small := Shrink(Generate(seed), fails)
	require.Len(t, small, 1)
	assert.Len(t, small[0].Program, 2, fmt.Sprint(small))
}

// Assumption: refresh --run-program panics on any component that an alias moves. Once that ends, drop EnginePanics and its limit.
func TestTheEnginePanicsIfARefreshMeetsAComponentsAlias(t *testing.T) {
	const inChild = "READAFTER_TEST_PANIC"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), inChild+"=1")
		out, err := child.CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(out), unseenURN)
		return
	}
	named := func(name string, opts ...pulumi.ResourceOption) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			return ctx.RegisterComponentResource("my:index:Site", name, &pulumi.ResourceState{}, opts...)
		}
	}
	stack := inproc.New()
	require.NoError(t, stack.Up(named("old")).Err)
	stack.RefreshWith(named("new", pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("old")}})))
}
