// Package random generates Pulumi programs and changes to them, runs them on the
// real engine, and checks that no preview lies and no state is damaged.
package random

import (
	"fmt"
	"slices"

	"github.com/readafter/readafter/internal/e2e/standin"
)

// Kind is what a node declares.
type Kind string

// The kinds of node.
const (
	Resource Kind = "resource"
	Provider Kind = "provider"
	Group    Kind = "group"
	Remote   Kind = "remote"
	Read     Kind = "read"
	// After is a read inside a callback, by a plain string.
	After  Kind = "after"
	Find   Kind = "find"
	Keep   Kind = "keep"
	Lookup Kind = "lookup"
	Func   Kind = "func"
)

// Node is one declaration. It refers only to nodes before it.
type Node struct {
	Name string
	Kind Kind
	// Parent and DependsOn name components.
	Parent    string `json:",omitempty"`
	DependsOn string `json:",omitempty"`
	// Provider is for a resource, or a read with no From. Any other read has that of its object.
	Provider string `json:",omitempty"`
	// Transform has a transformation add the provider and the dependsOn.
	Transform bool `json:",omitempty"`
	// From gives a resource its value and token, a read its ID, and a provider a configuration
	// that is unknown until that node exists. A read without it reads an object that was always there.
	From string `json:",omitempty"`
	// ByID has a resource take the ID of From, if that is a read, in place of its value.
	ByID bool `json:",omitempty"`
	// Follows names a read that a resource has in its dependsOn.
	Follows string `json:",omitempty"`
	// Via chooses the function that carries From.
	Via int `json:",omitempty"`
	// Copy makes a read look at the object that a controller makes from a resource, which is missing at first if that is Late.
	Copy bool `json:",omitempty"`
	Late bool `json:",omitempty"`
	// Wait and Until are those options. Absent makes a Find or a TryLookup look for what is not there.
	Wait   bool `json:",omitempty"`
	Until  bool `json:",omitempty"`
	Absent bool `json:",omitempty"`
	// Optional makes a Lookup a TryLookup.
	Optional bool `json:",omitempty"`

	// Watches gives a read ChangesWith of its source's value and token, if that is a resource.
	Watches bool `json:",omitempty"`
	// Renamed gives a Keep another name, and an alias.
	Renamed bool `json:",omitempty"`

	// A new Value, Token or Label updates one field of a resource, and a new Epoch replaces it: if it is Fixed, by deleting it first.
	Value  int  `json:",omitempty"`
	Token  int  `json:",omitempty"`
	Label  int  `json:",omitempty"`
	Epoch  int  `json:",omitempty"`
	Fixed  bool `json:",omitempty"`
	Secret bool `json:",omitempty"`
	// Size is how many children a remote component has.
	Size int `json:",omitempty"`
}

func (n Node) is(kinds ...Kind) bool { return slices.Contains(kinds, n.Kind) }
func (n Node) reads() bool           { return n.is(Read, After, Find, Keep, Lookup, Func) }
func (n Node) component() bool       { return n.is(Group, Remote) }
func (n Node) hasObject() bool       { return n.Kind == Resource || n.reads() }

func (n Node) children() (names []string) {
	for i := range n.Size {
		names = append(names, fmt.Sprintf("%sc%d", n.Name, i))
	}
	return names
}

// Program is a list of declarations.
type Program []Node

// Command is what a step runs in place of a preview and an up.
type Command string

// The commands.
const (
	Refresh        Command = "refresh"
	RefreshProgram Command = "refresh --run-program"
	Destroy        Command = "destroy"
	DestroyProgram Command = "destroy --run-program"
)

// Step is a version of the program, and how it is run.
type Step struct {
	Program  Program
	Command  Command  `json:",omitempty"`
	Targets  []string `json:",omitempty"`
	Excludes []string `json:",omitempty"`
	// Fails names the resources whose writes fail, under --continue-on-error.
	Fails []string `json:",omitempty"`
	Plan  bool     `json:",omitempty"`
	// Refresh, Replaces and Dependents are --refresh, --replace and --target-dependents.
	Refresh    bool     `json:",omitempty"`
	Replaces   []string `json:",omitempty"`
	Dependents bool     `json:",omitempty"`
	// Loses names resources whose objects are deleted behind Pulumi's back, before a step that refreshes.
	Loses []string `json:",omitempty"`
	// Vanish removes the objects of the Keeps. Without it they are all there, with new values.
	Vanish bool `json:",omitempty"`
	// Misleads is an error that sounds like a miss. The provider gives it for each read and lookup of an object that exists.
	Misleads string `json:",omitempty"`
	// Planning, Miss, GuessesIDs and HidesUIDs are the provider's ways.
	Planning   standin.Planning `json:",omitempty"`
	Miss       standin.Miss     `json:",omitempty"`
	GuessesIDs bool             `json:",omitempty"`
	HidesUIDs  bool             `json:",omitempty"`
}

// plain reports whether the step is a preview and an up with no flags, which must succeed.
func (s Step) plain() bool {
	return s.Command == "" && s.Targets == nil && s.Excludes == nil && s.Fails == nil && !s.Plan && !s.Refresh && s.Replaces == nil && s.Misleads == ""
}

// Case is the life of one stack.
type Case []Step

func (p Program) index(name string) int {
	return slices.IndexFunc(p, func(n Node) bool { return n.Name == name })
}

func (p Program) has(kind Kind) bool {
	return slices.ContainsFunc(p, func(n Node) bool { return n.Kind == kind })
}

func (p Program) node(name string) Node {
	if i := p.index(name); i >= 0 {
		return p[i]
	}
	return Node{}
}

// source returns the node that n's From stands for, which for a group is its first resource so far.
// Only reads whose results drop the component take one: a user of the others would deadlock under it in the stock SDK.
func (p Program) source(n Node) Node {
	from := p.node(n.From)
	if from.component() && !n.is(Read, Find, Func) {
		return Node{}
	}
	if from.Kind != Group {
		return from
	}
	for _, member := range p[:p.index(n.Name)] {
		if member.Kind == Resource && member.Parent == from.Name {
			return member
		}
	}
	return Node{}
}

// canFollowGroup reports whether the ID of n can depend on the group in its From without closing a cycle. A later member
// may use the read. Only a tracked program allows that.
func (p Program) canFollowGroup(n Node, tracked bool) bool {
	rest := p[p.index(n.Name):]
	// A read drops a group that encloses it. A Settled or a Func that carries its ID has no parent, and so cannot.
	isDropped := n.Parent == n.From && n.Via < firstRequestCarrier
	if isDropped || n.Parent != n.From && !slices.ContainsFunc(rest[1:], func(o Node) bool { return p.under(o.Parent, n.From) }) {
		return true
	}
	return tracked
}

// maker returns the node that makes the very object of n, or none.
func (p Program) maker(n Node) Node {
	switch {
	case n.Kind == Resource || n.Size > 0:
		return n
	case n.reads() && !n.Copy && !n.Absent && n.Kind != Keep:
		return p.maker(p.source(n))
	}
	return Node{}
}

// hasMaker reports whether the name that n takes from its source is that of a resource, or of the object that is always there.
func (p Program) hasMaker(n Node) bool {
	source := p.source(n)
	copies, _ := p.copies(source)
	return !source.reads() || source.Absent || source.Kind == Keep || !copies && p.hasMaker(source)
}

// copies reports whether n reads a controller's copy, and late whether that is missing at first.
func (p Program) copies(n Node) (copies, late bool) {
	maker := p.maker(p.source(n))
	copies = n.Copy && maker.Name != "" && n.Kind != Keep
	return copies, copies && maker.Late
}

// provider names the provider that n uses, or is "" for the default one.
func (p Program) provider(n Node) string {
	if n.reads() && n.From != "" {
		return p.provider(p.source(n))
	}
	return n.Provider
}

func (p Program) under(name, group string) bool {
	return name != "" && (name == group || p.under(p.node(name).Parent, group))
}

// isMember reports whether n is under a local component, with no remote one between them.
func (p Program) isMember(n Node, group string) bool {
	parent := p.node(n.Parent)
	return parent.Kind == Group && (parent.Name == group || p.isMember(parent, group))
}

// edges are those that the state of a read must have.
func (p Program) edges(n Node) []string {
	var edges []string
	for _, other := range p[:p.index(n.Name)] {
		if other.Name == p.source(n).Name && other.is(Resource, Read, After, Remote) || other.Kind == Resource && p.isMember(other, n.DependsOn) {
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
		if n.Follows == name {
			n.Follows = ""
		}
		if n.Provider == name {
			n.Provider = ""
		}
		if n.Name != name {
			rest = append(rest, n)
		}
	}
	return rest
}
