package kept

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
)

const infix = "-kept-"

// Store is the kept values of a run's stack. It is safe for concurrent use.
type Store struct {
	Engine *engine.Engine

	loaded memo.Value[*index]
	// declared has the name of each Keep that the program has called.
	declared sync.Map
	// created has the URN of each watched upstream that this run creates.
	created sync.Map
}

// index is the records as the last up left them.
type index struct {
	snapshot *engine.Snapshot
	byURN    map[resource.URN]stored
	byAnchor map[string][]stored
	// shortNamed has the types whose Stashes are named as format 1 named them.
	shortNamed map[string]bool
}

// stored is a record, or else why it cannot be used.
type stored struct {
	Record
	err error
}

func (s *Store) load() (*index, error) {
	return s.loaded.Get(func() (*index, error) {
		snapshot, err := s.Engine.Snapshot()
		if err != nil {
			return nil, err
		}
		x := &index{snapshot, map[resource.URN]stored{}, map[string][]stored{}, map[string]bool{}}
		for _, urn := range snapshot.OfType(engine.StashType) {
			outputs, err := snapshot.Outputs(urn)
			if err != nil {
				return nil, err
			}
			// The input of an anchor or a marker is a number.
			if !strings.Contains(urn.Name(), infix) || outputs["input"].IsNumber() {
				continue
			}
			var r stored
			r.Record, r.err = parse(outputs["input"])
			x.byURN[urn] = r
			x.byAnchor[r.Anchor] = append(x.byAnchor[r.Anchor], r)
			if token, _, _ := strings.Cut(r.Object, " "); strings.HasSuffix(urn.Name(), shortSuffix(token)) {
				x.shortNamed[token] = true
			}
		}
		return x, nil
	})
}

var notAName = regexp.MustCompile(`[^a-z0-9]+`)

// suffix returns what follows a Keep's name in that of its record. It has the package and the kind of what is
// read, since two providers may each have a Secret. A stack that has the shorter names of format 1 keeps them.
func (x *index) suffix(token string) string {
	if x.shortNamed[token] {
		return shortSuffix(token)
	}
	return infix + notAName.ReplaceAllString(strings.ToLower(token), "-")
}

func shortSuffix(token string) string {
	return infix + strings.ToLower(token[strings.LastIndex(token, ":")+1:])
}

// WatchUpstreams has the engine tell the store when it creates an upstream that only a marker tells from its last life. Call it
// before the first resource. Without it, a creation shows only if a refresh came before the run, and the stack is loaded in time.
func (s *Store) WatchUpstreams() error {
	x, err := s.load()
	if err != nil {
		return err
	}
	marked := map[[2]string]bool{}
	for _, r := range x.byURN {
		for _, life := range r.Lives {
			if life.UID == "" && life.ID != "" {
				marked[[2]string{life.Type, life.Name}] = true
			}
		}
	}
	if len(marked) == 0 {
		return nil
	}
	return s.Engine.WatchCreations(
		func(urn resource.URN) bool { return marked[[2]string{string(urn.Type()), urn.Name()}] },
		func(urn resource.URN) { s.created.Store(urn, true) })
}

// Declare notes that the program has a Keep of that name.
func (s *Store) Declare(name string) { s.declared.Store(name, true) }

// Undeclared returns the names of the stored Keeps that the program has not called so far.
func (s *Store) Undeclared() (names []string, err error) {
	x, err := s.load()
	if err != nil {
		return nil, err
	}
	for urn, r := range x.byURN {
		name := urn.Name()[:strings.LastIndex(urn.Name(), infix)]
		if _, declared := s.declared.Load(name); !declared && r.Version > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
