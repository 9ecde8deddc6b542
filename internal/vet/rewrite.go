package vet

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// diagnostics returns all that has been found, with a fix where that is sure.
//
// Each fix compiles alone, and with any others. So the reads that share a callback have one fix between
// them, and a conversion that several reads share goes with a fix that rewrites them all.
func (c *checker) diagnostics() (all []analysis.Diagnostic) {
	files := newFiles(c)
	patches, fixed := map[*unsafeRead]*patch{}, map[inspector.Cursor]*patch{}
	for _, group := range c.groups() {
		p := files.rewrite(group)
		for _, r := range group {
			patches[r] = p
			if p.doubt == "" {
				fixed[r.at] = p
			}
		}
	}
	tidy := files.dropConversions(fixed)
	for _, r := range c.reads {
		p := patches[r]
		all = append(all, diagnostic(finding{at: r.call, category: "read", message: r.message(p.after), title: "Use read.Get"}, cmp.Or(tidy[r.at], p)))
	}
	for _, f := range c.findings {
		var p *patch
		if f.fix != nil {
			p = &patch{files: files}
			f.fix(p)
		}
		all = append(all, diagnostic(f, p))
	}
	return all
}

// diagnostic has the patch as its fix, or says why not. The patch may be nil.
func diagnostic(f finding, p *patch) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: f.at.Pos(), End: f.at.End(), Category: f.category, Message: f.message}
	switch {
	case p == nil:
	case p.doubt != "":
		d.Message += " (no fix, because " + p.doubt + ")"
	default:
		d.SuggestedFixes = []analysis.SuggestedFix{{Message: f.title, TextEdits: p.textEdits()}}
	}
	return d
}

// rewrite returns the plainest patch that keeps the meaning of a group of reads.
func (f *files) rewrite(group []*unsafeRead) *patch {
	p := &patch{files: f, collapsed: true}
	switch {
	case len(group) == 1 && p.collapse(group[0]):
	case slices.ContainsFunc(group, func(r *unsafeRead) bool { return r.vanishes }):
		// A preview skips a read.After as it does an ApplyT, so no rewrite inside the callback would be a cure.
		p = &patch{files: f, collapsed: true}
		if !p.hoist(group) {
			p = &patch{files: f}
			p.refuse("the read cannot be moved out as it stands: give read.Get the ID as an output, and move out what uses the read too")
		}
	default:
		p = &patch{files: f, after: !slices.ContainsFunc(group, func(r *unsafeRead) bool { return !f.afterIsSafe(r) })}
		var options map[*unsafeRead][]string
		if p.after {
			p.rewriteApplies(group)
		} else {
			options = p.follow(group)
		}
		for _, r := range group {
			p.rewriteGetter(r, options[r])
		}
	}
	for _, r := range group {
		p.track(r.at)
	}
	for _, v := range p.variables {
		f.declared[v] = true
	}
	return p
}

// groups puts together the reads whose applies are the same, or lie one in the other.
func (c *checker) groups() [][]*unsafeRead {
	applies := map[inspector.Cursor]*unsafeRead{}
	var sets partition[*unsafeRead]
	for _, r := range c.reads {
		for _, l := range r.applies {
			applies[l.apply] = cmp.Or(applies[l.apply], r)
		}
	}
	for _, r := range c.reads {
		places := []inspector.Cursor{r.at}
		for _, l := range r.applies {
			places = append(places, l.apply)
		}
		for _, place := range places {
			for around := range place.Enclosing() {
				sets.join(r, cmp.Or(applies[around], r))
			}
		}
	}
	return sets.split(c.reads)
}

// partition is a union-find. Its zero value has each element in a set of its own.
type partition[T comparable] struct{ parents map[T]T }

func (p *partition[T]) find(x T) T {
	parent, ok := p.parents[x]
	if !ok {
		return x
	}
	p.parents[x] = p.find(parent)
	return p.parents[x]
}

func (p *partition[T]) join(a, b T) {
	if a, b = p.find(a), p.find(b); a != b {
		if p.parents == nil {
			p.parents = map[T]T{}
		}
		p.parents[a] = b
	}
}

// split keeps the order of all, among the sets and in each.
func (p *partition[T]) split(all []T) (sets [][]T) {
	places := map[T]int{}
	for _, x := range all {
		i, ok := places[p.find(x)]
		if !ok {
			i, places[p.find(x)], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[i] = append(sets[i], x)
	}
	return sets
}
