package readvet

import (
	"cmp"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// rewrite returns a diagnostic for each unsafe read, with a fix where that is sure.
//
// Each fix compiles alone, and with any others. So the reads that share a callback have one fix between
// them, and a conversion that several reads share goes with a fix that rewrites them all.
func (c *checker) rewrite() (diagnostics []analysis.Diagnostic) {
	if c.reads == nil {
		return nil
	}
	files := newFiles(c)
	patches, fixed := map[*unsafeRead]*patch{}, map[inspector.Cursor]*patch{}
	for _, group := range c.groups() {
		p := &patch{files: files}
		p.rewriteApplies(group)
		for _, r := range group {
			p.rewriteGetter(r)
			patches[r] = p
		}
		for _, r := range group {
			if p.doubt == "" {
				fixed[r.at] = p
			}
		}
	}
	tidy := files.dropConversions(fixed)
	for _, r := range c.reads {
		d := analysis.Diagnostic{Pos: r.call.Pos(), End: r.call.End(), Category: "read", Message: r.message()}
		if p := patches[r]; p.doubt != "" {
			d.Message += " (no fix, because " + p.doubt + ")"
		} else {
			d.SuggestedFixes = []analysis.SuggestedFix{{Message: "Use read.Get", TextEdits: cmp.Or(tidy[r.at], p).textEdits()}}
		}
		diagnostics = append(diagnostics, d)
	}
	return diagnostics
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
