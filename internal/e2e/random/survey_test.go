package random

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// batchSize is how many programs one process runs. The SDK keeps a port open for
// each run that registers a hook, so thousands in one process use up the machine's.
const batchSize = 250

var (
	programs = flag.Uint64("programs", 40, "how many programs to generate")
	first    = flag.Uint64("seed", 1, "the seed of the first program")
	batch    = flag.String("batch", "", "run no tests, and print the findings of this style as JSON")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *batch == "" {
		m.Run()
	} else if err := json.NewEncoder(os.Stdout).Encode(checkBatch(Style(*batch))); err != nil {
		log.Fatal(err)
	}
}

// checkBatch takes one program at a time, as a user's process does.
func checkBatch(style Style) map[uint64]Findings {
	all := map[uint64]Findings{}
	for seed := *first; seed < *first+*programs; seed++ {
		if found := Check(Generate(seed), style); len(found) > 0 {
			all[seed] = found
		}
	}
	return all
}

// survey checks every seed, and returns the findings of those that have any.
func survey(t *testing.T, style Style) map[uint64]Findings {
	self, err := os.Executable()
	require.NoError(t, err)
	var (
		mu      sync.Mutex // owns all
		all     = map[uint64]Findings{}
		workers errgroup.Group
		// A run spends much of its time waiting.
		width = 2 * runtime.GOMAXPROCS(0)
		size  = min(batchSize, *programs/uint64(width)+1) //nolint:gosec // It is positive.
	)
	workers.SetLimit(width)
	for done := uint64(0); done < *programs; done += size {
		workers.Go(func() error {
			cmd := exec.CommandContext(t.Context(), self, "-batch", string(style),
				"-seed", fmt.Sprint(*first+done), "-programs", fmt.Sprint(min(size, *programs-done)))
			cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "GOMAXPROCS=2", "GOGC=400")
			out, err := cmd.Output()
			mu.Lock()
			defer mu.Unlock()
			return cmp.Or(err, json.Unmarshal(out, &all)) // It adds to the map.
		})
	}
	require.NoError(t, workers.Wait())
	wrong := 0
	for _, found := range all {
		wrong += min(1, len(found.Wrong()))
	}
	t.Logf("%s gets %d of %d programs wrong", style, wrong, *programs)
	for _, fault := range slices.Concat(Faults, Apart) {
		if n := count(all, fault); n > 0 {
			t.Logf("%6d  %s", n, fault)
		}
	}
	return all
}

func count(wrong map[uint64]Findings, fault Fault) (n int) {
	for _, found := range wrong {
		if found[fault] != "" {
			n++
		}
	}
	return n
}
