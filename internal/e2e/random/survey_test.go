package random

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// batchSize is how many programs one process runs. A process that a panic of the engine ends loses only these.
const batchSize = 250

var (
	programs = flag.Uint64("programs", 40, "how many programs to generate")
	first    = flag.Uint64("seed", 1, "the seed of the first program")
	batch    = flag.String("batch", "", "run no tests, and print the findings of this style as JSON")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *batch == "" {
		m.Run()
		return
	}
	// One program at a time, as in a user's process.
	for seed := *first; seed < *first+*programs; seed++ {
		_ = json.NewEncoder(os.Stdout).Encode(map[uint64]Findings{seed: Check(Generate(seed), Style(*batch))})
	}
}

// survey checks every seed, and returns the findings.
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
			cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "GOMAXPROCS=2", "GOGC=800")
			out, err := cmd.Output()
			mu.Lock()
			defer mu.Unlock()
			for line := range bytes.Lines(out) {
				err = errors.Join(err, json.Unmarshal(line, &all)) // It adds to the map.
			}
			assert.NoError(t, err, "at seed %d", *first+done+uint64(bytes.Count(out, []byte("\n")))) //nolint:gosec // It is a count.
			return nil
		})
	}
	_ = workers.Wait()
	wrong := 0
	for _, found := range all {
		wrong += min(1, len(found.Wrong()))
	}
	t.Logf("%s gets %d of %d programs wrong", style, wrong, len(all))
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
