// Package random generates Pulumi programs and changes to them, runs them on the
// real engine, and checks that no preview lies and no state is damaged.
package random

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Kind is what a node declares.
type Kind string

// The kinds of node.
const (
	Resource Kind = "resource"
	Group    Kind = "group"
	Read     Kind = "read"
	// After is a read inside a callback, by a plain string.
	After Kind = "after"
)

// Node is one declaration. It refers only to nodes before it.
type Node struct {
	Name string
	Kind Kind
	// Parent and DependsOn name groups.
	Parent    string `json:",omitempty"`
	DependsOn string `json:",omitempty"`
	// From gives a resource its value and token, and a read its ID.
	// A read without it reads an object that was always there.
	From string `json:",omitempty"`
	// Via chooses the function that carries From.
	Via int `json:",omitempty"`
	// Copy makes a read look at the object that a controller makes from a resource.
	Copy bool `json:",omitempty"`

	// A new Value updates a resource, and a new Epoch replaces it: if it is Fixed, by deleting it first.
	Value  int  `json:",omitempty"`
	Epoch  int  `json:",omitempty"`
	Fixed  bool `json:",omitempty"`
	Secret bool `json:",omitempty"`
}

func (n Node) reads() bool { return n.Kind == Read || n.Kind == After }

// Program is a list of declarations.
type Program []Node

// Step is a version of the program, and the --target flags of its preview and up.
type Step struct {
	Program Program
	Targets []string `json:",omitempty"`
}

// Case is the life of one stack.
type Case []Step

func (p Program) node(name string) Node {
	if i := slices.IndexFunc(p, func(n Node) bool { return n.Name == name }); i >= 0 {
		return p[i]
	}
	return Node{}
}

// managed reports whether the object of the named node is one that a resource makes.
func (p Program) managed(name string) bool {
	n := p.node(name)
	return n.Kind == Resource || n.reads() && !n.Copy && p.managed(n.From)
}

func (p Program) under(name, group string) bool {
	return name != "" && (name == group || p.under(p.node(name).Parent, group))
}

// edges are those that the state of a read must have.
func (p Program) edges(n Node) []string {
	var edges []string
	for _, other := range p {
		if other.Name == n.Name {
			break
		}
		if other.Name == n.From || other.Kind == Resource && p.under(other.Name, n.DependsOn) {
			edges = append(edges, other.Name)
		}
	}
	return edges
}

// without removes a node. What derived from it derives from its source.
func (p Program) without(name string) Program {
	gone := p.node(name)
	var rest Program
	for _, n := range p {
		if n.From == name {
			n.From = gone.From
		}
		if n.Parent == name {
			n.Parent = gone.Parent
		}
		if n.DependsOn == name {
			n.DependsOn = ""
		}
		if n.Name != name {
			rest = append(rest, n)
		}
	}
	return rest
}

type generator struct {
	*rand.Rand
	nodes int
}

// Generate returns the case of a seed: a deployment of 3 to 8 nodes, then one to four changes, perhaps targeted.
func Generate(seed uint64) Case {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var p Program
	for range 3 + g.IntN(6) {
		p = g.add(p)
	}
	c := g.steps(p, 8)
	p = slices.Clone(p)
	for range 1 + g.IntN(4) {
		p = g.change(p)
	}
	return append(c, g.steps(p, 3)...)
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// pick names a node that fits, or none if there is none.
func (g *generator) pick(p Program, fits func(Node) bool) string {
	p = slices.DeleteFunc(slices.Clone(p), func(n Node) bool { return !fits(n) })
	if len(p) == 0 {
		return ""
	}
	return p[g.IntN(len(p))].Name
}

func hasObject(n Node) bool { return n.Kind != Group }

func (g *generator) add(p Program) Program {
	g.nodes++
	kinds := []Kind{Resource, Resource, Resource, Read, Read, After, Group}
	n := Node{Name: fmt.Sprintf("n%d", g.nodes), Kind: kinds[g.IntN(len(kinds))]}
	// A group that something depends on takes no more members: they could race with the dependency, or close a cycle.
	if g.oneIn(2) {
		n.Parent = g.pick(p, func(group Node) bool {
			return group.Kind == Group && !slices.ContainsFunc(p, func(o Node) bool { return p.under(group.Name, o.DependsOn) })
		})
	}
	if n.Kind == Group {
		return append(p, n)
	}
	if !g.oneIn(4) {
		n.From, n.Via = g.pick(p, hasObject), g.IntN(len(carriers))
	}
	if n.Kind == Resource {
		n.Secret, n.Fixed = g.oneIn(3), g.oneIn(4)
	} else if n.Copy = g.oneIn(2); g.oneIn(4) {
		n.DependsOn = g.pick(p, func(group Node) bool { return group.Kind == Group && !p.under(n.Parent, group.Name) })
	}
	return append(p, n)
}

func (g *generator) change(p Program) Program {
	if len(p) == 0 {
		return g.add(p)
	}
	i := g.IntN(len(p))
	switch n, roll := &p[i], g.IntN(8); {
	case roll < 3 && n.Kind == Resource:
		n.Value++
	case roll < 5 && n.Kind == Resource:
		n.Epoch++
	case roll < 5 && hasObject(*n):
		n.From = g.pick(p[:i], hasObject)
	case roll == 5 && hasObject(*n):
		return p.without(n.Name)
	default:
		return g.add(p)
	}
	return p
}

// steps deploys p, one time in odds after a targeted attempt. That stays clear of two
// limits of the engine, which hold for any getter and which package engine pins:
// it includes the groups, and the reads that are inside callbacks.
func (g *generator) steps(p Program, odds int) []Step {
	if !g.oneIn(odds) {
		return []Step{{Program: p}}
	}
	targets := []string{"none"}
	for _, n := range p {
		if n.Kind == Group || n.Kind == After || g.oneIn(2) {
			targets = append(targets, n.Name)
		}
	}
	return []Step{{p, targets}, {Program: p}}
}
