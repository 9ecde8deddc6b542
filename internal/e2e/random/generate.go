package random

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/readafter/readafter/internal/e2e/standin"
)

type generator struct {
	*rand.Rand
	nodes int
	// ways has the provider's.
	ways Step
}

// Generate returns the case of a seed: a deployment of 3 to 8 nodes, then one to four changes. Each may
// be tried first with a flag or another command.
func Generate(seed uint64) Case {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.ways = Step{Miss: oneOf(&g, standin.Nothing, standin.Nothing, standin.Empty, standin.Empty, standin.Zero), GuessesIDs: g.oneIn(4), HidesUIDs: seed%4 == 0}
	// No provider that plans in another way guesses an ID.
	if !g.ways.GuessesIDs {
		g.ways.Planning = []standin.Planning{standin.Exact, standin.Native, standin.StaticBridge}[seed%3]
	}
	var p Program
	for range 3 + g.IntN(6) {
		p = g.add(p)
	}
	c := g.steps(p, g.oneIn(4))
	p = slices.Clone(p)
	for range 1 + g.IntN(4) {
		p = g.change(p)
	}
	return slices.Concat(c, g.steps(p, !g.oneIn(3)), g.misleading(p))
}

// misleading returns a last step in which the provider's errors sound like misses, if something in p could take them for one.
func (g *generator) misleading(p Program) []Step {
	if !slices.ContainsFunc(p, func(n Node) bool { return n.is(Find, Keep) || n.Optional }) || g.oneIn(2) {
		return nil
	}
	s := g.ways
	s.Program, s.Misleads = p, oneOf(g, `no token found in "/run/token"`, "No registered resource provider found", "failed to find exactly one result: 2 found")
	// A wait would spend all its time on this one.
	if !slices.ContainsFunc(p, func(n Node) bool { return n.Wait || n.Until || n.Late }) && g.oneIn(2) {
		s.Misleads = "the project was not found"
	}
	return []Step{s}
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// pick names a node that fits, or none if there is none.
func (g *generator) pick(p Program, fits func(Node) bool) string {
	p = slices.DeleteFunc(slices.Clone(p), func(n Node) bool { return !fits(n) })
	if len(p) == 0 {
		return ""
	}
	return oneOf(g, p...).Name
}

func (g *generator) add(p Program) Program {
	g.nodes++
	n := Node{Name: fmt.Sprintf("n%d", g.nodes), Kind: oneOf(g,
		Resource, Resource, Resource, Resource, Resource, Read, Read, Read, After, Find, Find, Keep, Keep, Lookup, Func, Group, Group, Remote, Provider)}
	if n.Kind == Provider {
		if g.oneIn(2) {
			n.From = g.pick(p, func(from Node) bool { return from.Kind == Resource })
		}
		return append(p, n)
	}
	// A component that a read names takes no more members: they would race with the dependency, or close a cycle, with any getter.
	if g.oneIn(2) {
		n.Parent = g.pick(p, func(parent Node) bool {
			return parent.component() && !slices.ContainsFunc(p, func(o Node) bool { return p.under(parent.Name, o.DependsOn) })
		})
	}
	if n.component() {
		if n.Kind == Remote {
			n.Size = g.IntN(3)
		}
		return append(p, n)
	}
	if !g.oneIn(5) {
		n.From, n.Via = g.pick(p, func(from Node) bool { return from.hasObject() || from.component() && n.is(Read, Find, Func) }), g.IntN(len(carriers))
	}
	if n.Transform = g.oneIn(8); g.oneIn(2) {
		n.Provider = g.pick(p, func(o Node) bool { return o.Kind == Provider })
	}
	// A provider whose misses look like objects cannot be waited on, nor asked whether something is absent.
	tellsMisses := g.ways.Miss != standin.Zero
	if n.Kind == Resource {
		n.Secret, n.Fixed, n.Late = g.oneIn(3), g.oneIn(4), tellsMisses && g.oneIn(3)
		if n.ByID = g.oneIn(3); g.oneIn(4) {
			n.Follows = g.pick(p, func(o Node) bool { return o.Kind == Read })
		}
		return append(p, n)
	}
	n.Optional = n.Kind == Lookup && g.oneIn(2)
	n.Copy, n.Absent = g.oneIn(2), (n.Kind == Find && tellsMisses || n.Optional) && g.oneIn(3)
	n.Wait, n.Until, n.Watches = !n.Absent && g.oneIn(4), !n.Absent && g.oneIn(8), g.oneIn(4)
	if g.oneIn(4) {
		n.DependsOn = g.pick(p, func(o Node) bool { return o.component() && !p.under(n.Parent, o.Name) })
	}
	return append(p, n)
}

func (g *generator) change(p Program) Program {
	if len(p) == 0 {
		return g.add(p)
	}
	i := g.IntN(len(p))
	switch n, roll := &p[i], g.IntN(8); {
	case roll == 0 && n.Kind == Resource:
		n.Label++
	case roll == 1 && n.Secret:
		n.Token++
	case roll < 3 && n.is(Resource, Remote):
		n.Value++
	case roll < 5 && n.Kind == Resource:
		n.Epoch++
	case roll < 5 && n.Kind == Remote:
		n.Size = g.IntN(3)
	case roll < 2 && n.Kind == Keep:
		n.Renamed = true
	case roll < 5 && n.hasObject():
		n.From = g.pick(p[:i], Node.hasObject)
	case roll == 5 && n.hasObject():
		return p.without(n.Name)
	default:
		return g.add(p)
	}
	return p
}

// some returns "none" and about one in odds of the names in p.
func (g *generator) some(p Program, odds int) []string {
	names := []string{"none"}
	for _, n := range p {
		for _, name := range append(n.children(), n.Name) {
			if g.oneIn(odds) {
				names = append(names, name)
			}
		}
	}
	return names
}

// steps deploys p, after an attempt with a flag or another command if so told.
func (g *generator) steps(p Program, attempt bool) []Step {
	plain := g.ways
	plain.Program, plain.Vanish = p, g.oneIn(2)
	if !attempt {
		return []Step{plain}
	}
	first := plain
	first.Vanish = g.oneIn(3)
	fixed := slices.DeleteFunc(g.some(p, 2), func(name string) bool { return !p.node(name).Fixed })
	switch g.IntN(9) {
	case 0, 1:
		first.Targets, first.Dependents = g.some(p, 2), g.oneIn(3)
	case 7:
		first.Replaces = slices.Concat(fixed, []string{"none"})
	case 8:
		// The model provider takes a miss of another kind for an object when it refreshes.
		if first.Refresh = true; g.ways.Miss == standin.Nothing {
			first.Loses = fixed
		}
	case 2:
		// The engine panics when it creates something through a provider whose configuration was left unknown.
		first.Excludes = slices.DeleteFunc(g.some(p, 4), func(name string) bool {
			return slices.ContainsFunc(p, func(n Node) bool { return n.Kind == Provider && n.From == name })
		})
	case 3:
		// The engine panics when it skips a provider because something that it depends on has failed.
		if first.Fails = g.some(p, 2); slices.ContainsFunc(p, func(n Node) bool { return n.Kind == Provider && n.From != "" }) {
			first.Fails = []string{"none"}
		}
	case 4:
		first.Plan = true
	default:
		first.Command = oneOf(g, Refresh, RefreshProgram, RefreshProgram, Destroy, DestroyProgram, DestroyProgram)
	}
	return []Step{first, plain}
}
