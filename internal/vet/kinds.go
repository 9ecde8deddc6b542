package vet

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

const (
	sdkPath    = "github.com/pulumi/pulumi/sdk/v3/go/"
	pulumiPath = sdkPath + "pulumi"
	readPath   = "github.com/readafter/readafter/read"
	depsPath   = "github.com/readafter/readafter/deps"
	outputPath = "github.com/readafter/readafter/output"
)

func pathOf(o types.Object) string {
	if o == nil || o.Pkg() == nil {
		return ""
	}
	return o.Pkg().Path()
}

// isOfReads is true of what the packages read and read/kube declare.
func isOfReads(o types.Object) bool { return pathOf(o) == readPath || pathOf(o) == readPath+"/kube" }

// typeName returns the name of t, or of what it points to, or nil.
func typeName(t types.Type) types.Object {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

func isPulumi(t types.Type, name string) bool {
	o := typeName(t)
	return pathOf(o) == pulumiPath && o.Name() == name
}

// member returns the exported field or method of t that has the name, or nil.
func member(t types.Type, name string) types.Object {
	if t == nil {
		return nil
	}
	o, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
	return o
}

func hasSDKMethod(t types.Type, name string) bool {
	return strings.HasPrefix(pathOf(member(t, name)), sdkPath)
}

func isInput(t types.Type) bool    { return member(t, "ElementType") != nil }
func isOutput(t types.Type) bool   { return hasSDKMethod(t, "ApplyT") }
func isResource(t types.Type) bool { return hasSDKMethod(t, "URN") }
func isProvider(t types.Type) bool {
	return member(t, "ProviderResourceState") != nil || isPulumi(t, "ProviderResource")
}

func errorType() types.Type     { return types.Universe.Lookup("error").Type() }
func isError(t types.Type) bool { return types.Identical(t, errorType()) }

// outputNameOf returns the type in package pulumi that ApplyT gives for a callback that returns t, or "" if that is not sure.
func outputNameOf(t types.Type) string {
	if stem, ok := stemOf(t); ok {
		return cmp.Or(stem, "Any") + "Output"
	}
	return ""
}

// stemOf returns how the SDK spells a type in the names of its outputs. It spells any as "".
func stemOf(t types.Type) (string, bool) {
	// The SDK has outputs for scalars, and for one pointer, slice or map around them.
	var suffix string
	switch container := types.Unalias(t).(type) {
	case *types.Pointer:
		t, suffix = container.Elem(), "Ptr"
	case *types.Slice:
		t, suffix = container.Elem(), "Array"
	case *types.Map:
		if types.Identical(container.Key(), types.Typ[types.String]) {
			t, suffix = container.Elem(), "Map"
		}
	}
	switch t := types.Unalias(t).(type) {
	case *types.Interface:
		return suffix, t.Empty() && suffix != "Ptr"
	case *types.Basic:
		stem, ok := map[types.BasicKind]string{types.String: "String", types.Int: "Int", types.Bool: "Bool", types.Float64: "Float64"}[t.Kind()]
		return stem + suffix, ok
	}
	return "", false
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func signatureOf(t types.Type) *types.Signature {
	if t == nil {
		return nil
	}
	s, _ := t.Underlying().(*types.Signature)
	return s
}

// takes reports whether s has a context first and options of the named type last.
func takes(s *types.Signature, option string) bool {
	return endsIn(s, option) && s.Params().Len() > 1 && isPulumi(s.Params().At(0).Type(), "Context")
}

func endsIn(s *types.Signature, option string) bool {
	if s == nil || !s.Variadic() {
		return false
	}
	last, ok := s.Params().At(s.Params().Len() - 1).Type().(*types.Slice)
	return ok && isPulumi(last.Elem(), option)
}

// declares reports whether s takes a name and resource options, and gives a resource.
func declares(s *types.Signature) bool {
	return takes(s, "ResourceOption") && isString(s.Params().At(1).Type()) &&
		s.Results().Len() == 2 && isResource(s.Results().At(0).Type()) && isError(s.Results().At(1).Type())
}

func isGetterType(s *types.Signature) bool {
	return declares(s) && s.Params().Len() == 5 && isPulumi(s.Params().At(2).Type(), "IDInput") && hasSDKMethod(s.Results().At(0).Type(), "ID")
}

// sdk returns package pulumi, or nil if the package does not import it.
func (f *flow) sdk() *types.Package {
	for _, imported := range f.pkg.Imports() {
		if imported.Path() == pulumiPath {
			return imported
		}
	}
	return nil
}

// signature is that of the function that call calls. It is nil for a conversion.
func (f *flow) signature(call *ast.CallExpr) *types.Signature {
	if t := f.info.Types[call.Fun]; !t.IsType() {
		return signatureOf(t.Type)
	}
	return nil
}

func (f *flow) callee(call *ast.CallExpr) types.Object { return typeutil.Callee(f.info, call) }

// calls reports whether n is a call of a function or method of the package at path, with one of the names.
func (f *flow) calls(n ast.Node, path string, names ...string) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := f.callee(call)
	return pathOf(callee) == path && slices.Contains(names, callee.Name())
}

func (f *flow) isGetter(call *ast.CallExpr) bool {
	return len(call.Args) >= 4 && isGetterType(f.signature(call))
}

func (f *flow) isLookup(call *ast.CallExpr) bool {
	s := f.signature(call)
	return takes(s, "InvokeOption") && s.Results().Len() > 0 && (s.Results().Len() == 2 || isOutput(s.Results().At(0).Type())) ||
		f.calls(call, pulumiPath, "Invoke", "InvokePackage", "InvokeOutput")
}

func (f *flow) registers(n ast.Node) bool {
	return f.calls(n, pulumiPath, "RegisterResource", "RegisterPackageResource", "RegisterComponentResource",
		"RegisterComponentResourceV2", "RegisterRemoteComponentResource", "RegisterPackageRemoteComponentResource")
}

func (f *flow) readsDirectly(n ast.Node) bool {
	return f.calls(n, pulumiPath, "ReadResource", "ReadPackageResource")
}

// ownsItsResult reports whether fn stands in the package of the resource that it gives, as all that is generated does.
func ownsItsResult(fn types.Object) bool {
	declared, ok := fn.(*types.Func)
	return ok && pathOf(fn) == pathOf(typeName(declared.Signature().Results().At(0).Type()))
}

// isConstructor is true of a provider's constructor and of a component's. A helper of the same shape may well be for reading.
func (f *flow) isConstructor(call *ast.CallExpr) bool {
	s := f.signature(call)
	return f.registers(call) || declares(s) && !isGetterType(s) && ownsItsResult(f.callee(call))
}

// passesOn reports whether a getter is called by a function that is a getter itself, with that one's ID. Its callers answer for it.
func (f *flow) passesOn(at inspector.Cursor) bool {
	id := f.variable(at.Node().(*ast.CallExpr).Args[2])
	for fn := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		s := f.signatureAt(fn)
		return isGetterType(s) && id == s.Params().At(2)
	}
	return false
}

// isApply reports whether a call runs a callback once outputs have values. read.After does so too, and is not meant.
func (f *flow) isApply(call *ast.CallExpr) bool {
	callee := f.callee(call)
	path := pathOf(callee)
	return (strings.HasPrefix(path, sdkPath) || path == outputPath) && (strings.HasPrefix(callee.Name(), "Apply") || callee.Name() == "Bind")
}

// callerOf returns the call that has the expression at as an argument.
func callerOf(at inspector.Cursor) (call inspector.Cursor, ok bool) {
	at = unparen(at)
	return at.Parent(), at.ParentEdgeKind() == edge.CallExpr_Args
}

// unparen returns the outermost parentheses around at.
func unparen(at inspector.Cursor) inspector.Cursor {
	for at.ParentEdgeKind() == edge.ParenExpr_X {
		at = at.Parent()
	}
	return at
}

func nameOf(call *ast.CallExpr) string { return types.ExprString(call.Fun) }
