package vet

import (
	"go/ast"

	"golang.org/x/tools/go/ast/inspector"
)

// track wraps the body of each pulumi.Run that leads to at in read.Tracked.
func (p *patch) track(at inspector.Cursor) {
	if p.tracksByHand() {
		return
	}
	for _, place := range p.callers(at) {
		for around := range place.Enclosing((*ast.CallExpr)(nil)) {
			run := around.Node().(*ast.CallExpr)
			if !p.calls(run, pulumiPath, "Run", "RunErr") || !within(place.Node(), run.Args[0]) {
				continue
			}
			body := run.Args[0]
			wrapper, _ := body.(*ast.CallExpr)
			switch {
			case wrapper != nil && p.calls(wrapper, readPath, "Tracked"):
			case wrapper != nil && p.calls(wrapper, readPath, "Program"):
				p.share(edit{wrapper.Fun.Pos(), wrapper.Fun.End(), p.qualifier(readPath, run.Pos()) + "Tracked"})
			default:
				p.share(edit{body.Pos(), body.Pos(), p.qualifier(readPath, run.Pos()) + "Tracked("})
				p.share(edit{body.End(), body.End(), ")"})
			}
		}
	}
}

// callsTrackUpdates reports whether the package chooses by itself which reads are tracked.
func (f *files) callsTrackUpdates() bool {
	for at := range f.root.Preorder((*ast.CallExpr)(nil)) {
		if f.calls(at.Node(), readPath, "TrackUpdates") {
			return true
		}
	}
	return false
}
