package vet

import (
	"go/ast"
	"go/constant"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// checkLookupOrCreate reports a lookup whose object the program declares only if the lookup fails, and returns whether it did.
func (c *checker) checkLookupOrCreate(at inspector.Cursor) bool {
	lookup := at.Node().(*ast.CallExpr)
	for _, test := range c.missTests(at, map[inspector.Cursor]bool{}) {
		for _, call := range find[*ast.CallExpr](c.onMiss(test)) {
			if c.makes(call, c.isLookedUpBy(lookup)) && !c.isDeclaredOnHit(test, call, lookup) {
				c.report(lookup, "fallback", "%s is called only where %s fails, so the second up finds the object, skips that call, and deletes it: "+
					"always declare it; to adopt one that exists, give it pulumi.Import", nameOf(call), nameOf(lookup))
				return true
			}
		}
	}
	return false
}

// isLookedUpBy returns a test for a constructor whose object a lookup would find: one of its kind, that is given a name which the lookup has too.
func (c *checker) isLookedUpBy(lookup *ast.CallExpr) func(constructor *ast.CallExpr) bool {
	names := map[any]bool{}
	for _, arg := range lookup.Args[1:] {
		c.drawsOn(arg, func(n ast.Node) bool {
			names[c.stringKey(n)] = true
			return false
		}, map[ast.Node]bool{})
	}
	delete(names, nil)
	return func(constructor *ast.CallExpr) bool {
		made, asks := c.callee(constructor), c.callee(lookup)
		if asks == nil || pathOf(made) != pathOf(asks) || len(constructor.Args) < 3 {
			return false
		}
		kind := strings.TrimPrefix(strings.TrimPrefix(asks.Name(), "Lookup"), "Get")
		return strings.TrimSuffix(made.Name(), "V2") == "New"+kind &&
			c.drawsOn(constructor.Args[2], func(n ast.Node) bool { return names[c.stringKey(n)] }, map[ast.Node]bool{})
	}
}

// stringKey returns the text of a constant string, or the variable of any other. It is nil for what is neither.
func (c *checker) stringKey(n ast.Node) any {
	e, ok := n.(ast.Expr)
	if !ok {
		return nil
	}
	if value := c.info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	if v := c.variable(e); v != nil && isString(v.Type()) {
		return v
	}
	return nil
}

// isDeclaredOnHit reports whether the function has another call that declares the object, as it does to import one that was found.
func (c *checker) isDeclaredOnHit(test missTest, onMiss, lookup *ast.CallExpr) bool {
	for fn := range test.at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return slices.ContainsFunc(find[*ast.CallExpr](bodyOf(fn)), func(other *ast.CallExpr) bool {
			return other != onMiss && c.makes(other, c.isLookedUpBy(lookup))
		})
	}
	return false
}
