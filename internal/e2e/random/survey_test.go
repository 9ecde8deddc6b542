package random

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// batchSize is how many programs one process runs.
const batchSize = 250

var (
	programs = flag.Uint64("programs", 40, "how many programs to generate")
	first    = flag.Uint64("seed", 1, "the seed of the first program")
	results  = flag.String("results", "", "a folder in which each shard saves its findings when it ends, and from which a later run takes them")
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

// survey checks every seed, prints the style's column of the table, and returns the findings.
func survey(t *testing.T, style Style) map[uint64]Findings {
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
			found, err := savedShard(t.Context(), style, *first+done, min(size, *programs-done))
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(all, found)
			return err
		})
	}
	require.NoError(t, workers.Wait())
	require.Len(t, all, int(*programs)) //nolint:gosec // It is a count.

	t.Logf("%s, of %d programs from seed %d:", style, len(all), *first)
	for _, row := range Table() {
		t.Logf("%6d  %s", count(all, row.Findings...), row.Title)
	}
	for _, fault := range slices.Sorted(maps.Keys(Ceilings)) {
		if n := count(all, fault); n > 0 {
			t.Logf("%6d    %s", n, fault)
		}
	}
	return all
}

// savedShard is shard, through the folder of results if there is one.
func savedShard(ctx context.Context, style Style, from, size uint64) (found map[uint64]Findings, err error) {
	if *results == "" {
		return shard(ctx, style, from, size)
	}
	path := filepath.Join(*results, fmt.Sprintf("%s %d+%d.json", style, from, size))
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &found) == nil {
		return found, nil
	}
	if found, err = shard(ctx, style, from, size); err != nil {
		return nil, err
	}
	text, err := json.Marshal(found)
	return found, errors.Join(err, os.MkdirAll(*results, 0o700), os.WriteFile(path, text, 0o600))
}

// shard checks some seeds in a process of its own. If that dies, as at a panic of the engine, the seed counts as broken and another process goes on.
func shard(ctx context.Context, style Style, from, size uint64) (map[uint64]Findings, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	found := map[uint64]Findings{}
	for done := uint64(0); done < size; done = uint64(len(found)) {
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, self, "-batch", string(style), "-seed", fmt.Sprint(from+done), "-programs", fmt.Sprint(size-done))
		cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "GOMAXPROCS=2", "GOGC=800")
		out, death := cmd.Output()
		for line := range bytes.Lines(out) {
			if err := json.Unmarshal(line, &found); err != nil { // It adds to the map.
				return nil, err
			}
		}
		switch next := from + uint64(len(found)); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case next < from+size:
			found[next] = Findings{causeOfDeath(Generate(next), style, stderr.String()): fmt.Sprintf("the process ended: %v\n%s", death, &stderr)}
		// The race detector lets a process run to its end.
		case death != nil:
			return nil, fmt.Errorf("%w\n%s", death, &stderr)
		}
	}
	return found, nil
}

// unseenURN is in the engine's panic over an alias.
const unseenURN = "had not been marked as seen"

func causeOfDeath(c Case, style Style, stderr string) Fault {
	refreshesAnAlias := slices.ContainsFunc(c, func(s Step) bool {
		return s.Command == RefreshProgram && slices.ContainsFunc(s.Program, func(n Node) bool { return n.Renamed })
	})
	if style.ours() && refreshesAnAlias && strings.Contains(stderr, unseenURN) {
		return EnginePanics
	}
	return Broken
}

// count returns how many programs show any of the faults.
func count(all map[uint64]Findings, faults ...Fault) (n int) {
	for _, found := range all {
		if slices.ContainsFunc(faults, func(fault Fault) bool { return found[fault] != "" }) {
			n++
		}
	}
	return n
}
