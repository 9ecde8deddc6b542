package random

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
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

func checkBatch(style Style) map[uint64]Findings {
	var (
		mu      sync.Mutex // owns wrong
		wrong   = map[uint64]Findings{}
		workers errgroup.Group
	)
	workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i := range *programs {
		workers.Go(func() error {
			if found := Check(Generate(*first+i), style); len(found) > 0 {
				mu.Lock()
				defer mu.Unlock()
				wrong[*first+i] = found
			}
			return nil
		})
	}
	_ = workers.Wait()
	return wrong
}

// survey checks every seed, and returns the findings of those that have any.
func survey(t *testing.T, style Style) map[uint64]Findings {
	self, err := os.Executable()
	require.NoError(t, err)
	wrong := map[uint64]Findings{}
	for done := uint64(0); done < *programs; done += batchSize {
		cmd := exec.CommandContext(t.Context(), self, "-batch", string(style),
			"-seed", fmt.Sprint(*first+done), "-programs", fmt.Sprint(min(batchSize, *programs-done)))
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(out, &wrong)) // It adds to the map.
	}
	t.Logf("%s gets %d of %d programs wrong", style, len(wrong), *programs)
	for _, fault := range Faults {
		if n := count(wrong, fault); n > 0 {
			t.Logf("%6d  %s", n, fault)
		}
	}
	return wrong
}

func count(wrong map[uint64]Findings, fault Fault) (n int) {
	for _, found := range wrong {
		if found[fault] != "" {
			n++
		}
	}
	return n
}
