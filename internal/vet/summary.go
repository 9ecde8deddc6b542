package vet

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// Summaries says what the exported functions of the user's own packages do, for the packages that call them. Run needs its result.
var Summaries = &analysis.Analyzer{
	Name:       "readaftersummaries",
	Doc:        "note the functions that wrap a Kubernetes client, or that build resource options",
	FactTypes:  []analysis.Fact{new(summary)},
	ResultType: reflect.TypeFor[*flow](),
	Run:        summarize,
}

// summary is what a caller in another package must know of a function.
type summary struct {
	// Reads is "Get" or "List" if the function makes such a request with a Kubernetes client. Polls is true if it
	// repeats that, and nothing has reported so in its own package. Writes is true if it also changes something.
	Reads         string
	Polls, Writes bool

	// GivesOptions is true if its result holds resource options. Those have a DependsOn of what
	// is passed for the parameters in DependsOnParams, and of something else if DependsOnOther is true.
	GivesOptions    bool
	DependsOnParams []int
	DependsOnOther  bool
}

func (*summary) AFact() {}

// isDependency is true of the standard library and of a module that the user's only requires. The drivers run an analyzer on those too.
func isDependency(pass *analysis.Pass) bool {
	if pass.Module != nil && pass.Module.Path != "" {
		return pass.Module.Version != "" || pass.Module.Path == "std"
	}
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	usesPulumi := slices.ContainsFunc(pass.Pkg.Imports(), func(p *types.Package) bool { return p.Path() == pulumiPath })
	return !strings.Contains(first, ".") && !usesPulumi
}

// summarize returns the package's flow, which is nil for a dependency.
func summarize(pass *analysis.Pass) (any, error) {
	if isDependency(pass) {
		return (*flow)(nil), nil
	}
	f := &flow{info: pass.TypesInfo, pkg: pass.Pkg, root: inspector.New(pass.Files).Root(), summaries: map[types.Object]summary{}}
	for _, fact := range pass.AllObjectFacts() {
		f.summaries[fact.Object] = *fact.Fact.(*summary)
	}
	if pass.Pkg.Name() == "main" {
		return f, nil
	}
	c := &checker{Pass: pass, flow: f}
	found := c.clientSummaries()
	for at := range f.root.Preorder((*ast.FuncDecl)(nil)) {
		d := at.Node().(*ast.FuncDecl)
		if s := found[d]; d.Name.IsExported() && d.Body != nil {
			c.summarizeOptions(at, &s)
			if s.Reads != "" || s.Writes || s.GivesOptions {
				pass.ExportObjectFact(f.info.Defs[d.Name], &s)
			}
		}
	}
	return f, nil
}

// summaryOf returns that of the function which call calls. It is empty unless another of the user's packages has the function.
func (f *flow) summaryOf(call *ast.CallExpr) summary {
	fn, ok := f.callee(call).(*types.Func)
	// In a workspace the library looks like the user's own code, and each of its options like a DependsOn.
	if !ok || isOfReads(fn) || pathOf(fn) == depsPath {
		return summary{}
	}
	return f.summaries[fn.Origin()]
}

// clientSummaries says what each function does with a Kubernetes client, by itself or through those that it calls.
func (c *checker) clientSummaries() map[*ast.FuncDecl]summary {
	found := map[*ast.FuncDecl]summary{}
	note := func(at inspector.Cursor, use summary) {
		for _, place := range c.callers(at) {
			for fn := range place.Enclosing((*ast.FuncDecl)(nil)) {
				s := found[fn.Node().(*ast.FuncDecl)]
				s.Reads, s.Polls, s.Writes = cmp.Or(s.Reads, use.Reads), s.Polls || use.Polls, s.Writes || use.Writes
				found[fn.Node().(*ast.FuncDecl)] = s
			}
		}
	}
	for at := range c.root.Preorder((*ast.CallExpr)(nil)) {
		use := c.clientUse(at.Node().(*ast.CallExpr))
		if use.Reads == "" && !use.Writes {
			continue
		}
		isReported := c.isInProgram(at.Node())
		note(at, summary{Reads: use.Reads, Polls: use.Polls && !isReported, Writes: use.Writes})
		if use.Reads == "" || isReported {
			continue
		}
		for _, loop := range c.pollers(at) {
			around, _ := c.root.FindNode(loop)
			note(around, summary{Polls: true})
		}
	}
	return found
}

func (c *checker) summarizeOptions(fn inspector.Cursor, s *summary) {
	signature := c.signatureAt(fn)
	if s.GivesOptions = signature != nil && signature.Results().Len() > 0 && isOptions(signature.Results().At(0).Type()); !s.GivesOptions {
		return
	}
	seen := c.withoutCallers(fn, map[ast.Expr]bool{})
	for _, result := range firstResults(fn) {
		for _, option := range c.options(result, seen) {
			for _, upstream := range c.upstreamsIn(option) {
				// A receiver is no parameter, so what comes from one counts as something else.
				before := len(s.DependsOnParams)
				c.mentions(upstream, func(n ast.Node) bool {
					if id, ok := n.(*ast.Ident); ok && c.parameter(fn, id) >= 0 {
						s.DependsOnParams = append(s.DependsOnParams, c.parameter(fn, id))
					}
					return false
				})
				s.DependsOnOther = s.DependsOnOther || len(s.DependsOnParams) == before
			}
		}
	}
}
