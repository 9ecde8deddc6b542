package random

import (
	"iter"
	"reflect"
	"slices"

	"github.com/readafter/readafter/internal/e2e/standin"
)

// Shrink returns a case for which fails holds, and for no simpler one next to it.
func Shrink(c Case, fails func(Case) bool) Case {
	for candidate := range simpler(c) {
		if !reflect.DeepEqual(candidate, c) && fails(candidate) {
			return Shrink(candidate, fails)
		}
	}
	return c
}

// simpler yields c without a step, a node, or one feature of a node.
func simpler(c Case) iter.Seq[Case] {
	var all []Case
	names := map[string]bool{}
	for i, s := range c {
		all = append(all, slices.Delete(slices.Clone(c), i, i+1))
		for _, n := range s.Program {
			if !names[n.Name] {
				names[n.Name] = true
				all = append(all, c.edit(func(p Program) Program { return p.without(n.Name) }))
			}
		}
	}
	usual := slices.Clone(c)
	for i := range usual {
		usual[i].Planning, usual[i].Miss, usual[i].GuessesIDs = standin.Exact, standin.Nothing, false
	}
	all = append(all, usual)
	for _, simplify := range simplifications {
		for _, s := range c {
			for _, n := range s.Program {
				edited := c.edit(func(p Program) Program {
					if i := slices.IndexFunc(p, func(o Node) bool { return o.Name == n.Name }); i >= 0 {
						simplify(&p[i])
					}
					return p
				})
				if !slices.ContainsFunc(all, func(o Case) bool { return reflect.DeepEqual(o, edited) }) {
					all = append(all, edited)
				}
			}
		}
	}
	return slices.Values(all)
}

var simplifications = []func(*Node){
	func(n *Node) { n.From = "" },
	func(n *Node) { n.Parent = "" },
	func(n *Node) { n.DependsOn = "" },
	func(n *Node) { n.Provider = "" },
	func(n *Node) { n.Transform = false },
	func(n *Node) { n.ByID = false },
	func(n *Node) { n.Follows = "" },
	func(n *Node) { n.Late = false },
	func(n *Node) { n.Wait, n.Until = false, false },
	func(n *Node) { n.Size = 0 },
	func(n *Node) { n.Via = 0 },
	func(n *Node) { n.Copy = false },
	func(n *Node) { n.Value = 0 },
	func(n *Node) { n.Label = 0 },
	func(n *Node) { n.Renamed = false },
	func(n *Node) { n.Epoch = 0 },
	func(n *Node) { n.Fixed = false },
	func(n *Node) { n.Secret = false },
	func(n *Node) {
		if n.reads() {
			n.Kind, n.Absent = Read, false
		}
	},
}

// edit changes every version of the program alike.
func (c Case) edit(change func(Program) Program) Case {
	edited := slices.Clone(c)
	for i, s := range edited {
		edited[i].Program = change(slices.Clone(s.Program))
	}
	return edited
}
