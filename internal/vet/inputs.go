package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// inputsOf returns the outputs that an apply or a read.After waits for. The arguments of pulumi.All count one by one.
func (f *flow) inputsOf(apply inspector.Cursor) []ast.Expr {
	call := apply.Node().(*ast.CallExpr)
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || f.info.Selections[method] == nil {
		return slices.DeleteFunc(slices.Clone(call.Args[:len(call.Args)-1]), func(e ast.Expr) bool { return !isInput(f.info.TypeOf(e)) })
	}
	if all, ok := f.joined(method.X); ok {
		return all
	}
	return []ast.Expr{method.X}
}

// joined returns the arguments of e, if that is a call of pulumi.All that lists them.
func (f *flow) joined(e ast.Expr) ([]ast.Expr, bool) {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !f.calls(call, pulumiPath, "All") || call.Ellipsis.IsValid() {
		return nil, false
	}
	return call.Args, true
}

// mayHoldOutput is false of a type whose values are all plain, as string and pulumi.String are.
func mayHoldOutput(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return !basic
}

// isReleaseStatus is true of the Status of a Helm release, which is unknown in every preview that changes the release.
func (f *flow) isReleaseStatus(n ast.Node) bool {
	field, ok := n.(*ast.SelectorExpr)
	if !ok || field.Sel.Name != "Status" {
		return false
	}
	owner := typeName(f.info.TypeOf(field.X))
	return owner != nil && owner.Name() == "Release" && strings.Contains(pathOf(owner), "/helm")
}

// isResourceID is true of a resource's ID(), which is unknown in the preview that creates the resource.
func (f *flow) isResourceID(n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && f.calls(call, pulumiPath, "ID") && isOutput(f.info.TypeOf(call))
}

// isNeverSecret is true of a plain value, of an ID(), and of a release's Status or a part of it.
func (f *flow) isNeverSecret(e ast.Expr) bool {
	e = f.only(e)
	if !mayHoldOutput(f.info.TypeOf(e)) || f.isResourceID(e) || f.isReleaseStatus(e) {
		return true
	}
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) > 0 {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && isOutput(f.info.TypeOf(method.X)) && f.isNeverSecret(method.X)
}

// isKnownEarly reports whether the inputs have values in the preview that creates their resources.
// A provider echoes what it was given, so that is true of an argument.
func (f *flow) isKnownEarly(inputs []ast.Expr) bool {
	known := false
	isComputed := func(n ast.Node) bool {
		field, ok := n.(*ast.SelectorExpr)
		if !ok || !isResource(f.info.TypeOf(field.X)) {
			return false
		}
		made, _ := f.only(field.X).(*ast.CallExpr)
		if isStackReference(f.info.TypeOf(field.X)) || made != nil && f.isGetter(made) {
			return false
		}
		known = known || f.isEchoed(field)
		return !f.isEchoed(field)
	}
	return !slices.ContainsFunc(inputs, func(e ast.Expr) bool { return f.mentions(e, isComputed) }) && known
}

// isEchoed reports whether a resource's field is among the arguments of its constructor. A Name that is not, as in azure-native, is computed.
func (f *flow) isEchoed(field *ast.SelectorExpr) bool {
	resource := typeName(f.info.TypeOf(field.X))
	if resource == nil || resource.Pkg() == nil {
		return false
	}
	args := resource.Pkg().Scope().Lookup(resource.Name() + "Args")
	return args != nil && member(args.Type(), field.Sel.Name) != nil
}

func isStackReference(t types.Type) bool { return isPulumi(t, "StackReference") }

// isFromOtherStacks reports whether the outputs in the expressions all come from stack references. This run makes nothing behind those.
func (c *checker) isFromOtherStacks(exprs ...ast.Expr) bool {
	s := stackSearch{checker: c, seen: map[ast.Node]bool{}}
	for _, e := range exprs {
		s.search(e)
	}
	return s.found && !s.other
}

// stackSearch follows an expression to the sources of its outputs.
type stackSearch struct {
	*checker
	seen map[ast.Node]bool
	// entered are the functions whose arguments have been searched, so their parameters add nothing.
	entered []inspector.Cursor
	// found is true once a source is a stack reference, and other once one may be something else.
	found, other bool
}

func (s *stackSearch) search(root ast.Node) {
	if root == nil {
		s.other = true
		return
	}
	ast.Inspect(root, func(n ast.Node) bool {
		e, isExpr := n.(ast.Expr)
		if !isExpr {
			return true
		}
		if s.seen[e] || s.other || s.info.Types[e].IsType() {
			return false
		}
		s.seen[e] = true
		return s.visit(e)
	})
}

// visit looks at one expression, and returns whether its parts must be searched too.
func (s *stackSearch) visit(e ast.Expr) bool {
	t := s.info.TypeOf(e)
	if isStackReference(t) {
		s.found = true
		return false
	}
	s.other = isResource(t)
	switch e := e.(type) {
	case *ast.FuncLit:
		fn, _ := s.function(e)
		s.entered = append(s.entered, fn)
	case *ast.CallExpr:
		if fn, ok := s.function(e.Fun); ok {
			s.entered = append(s.entered, fn)
			s.search(bodyOf(fn))
		} else if isInput(t) && s.signature(e) != nil && !strings.HasPrefix(pathOf(s.callee(e)), sdkPath) {
			s.other = true
		}
	case *ast.SelectorExpr:
		s.other = s.other || isInput(t) && mayHoldOutput(t) && !isStackReference(s.info.TypeOf(e.X))
		s.search(e.X)
		return false
	case *ast.Ident:
		s.visitVariable(e)
	}
	return true
}

func (s *stackSearch) visitVariable(id *ast.Ident) {
	v := s.variable(id)
	if v == nil || v.IsField() || !mayHoldOutput(v.Type()) || isPulumi(v.Type(), "Context") || isError(v.Type()) ||
		slices.ContainsFunc(s.entered, func(fn inspector.Cursor) bool { return s.parameter(fn, id) >= 0 }) {
		return
	}
	sources, all := s.sources(id)
	s.other = s.other || !all
	for _, source := range sources {
		s.search(source)
	}
}
