package vet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"time"
)

// timeouts is what pulumi.Timeouts asks of a read. Pulumi ignores it there.
type timeouts struct {
	calls []*ast.CallExpr
	// wait is the time that they all name, or 0 if that is not sure.
	wait time.Duration
}

// timeoutsOf has no calls if the read has a read.Wait already.
func (c *checker) timeoutsOf(read *ast.CallExpr) (t timeouts) {
	for _, option := range c.optionsOf(read) {
		if c.calls(option, readPath, "Wait") {
			return timeouts{}
		}
		if c.calls(option, pulumiPath, "Timeouts") {
			t.calls = append(t.calls, option)
		}
	}
	if t.calls != nil {
		t.wait = c.durationOf(t.calls[0])
	}
	if slices.ContainsFunc(t.calls, func(call *ast.CallExpr) bool { return c.durationOf(call) != t.wait }) {
		t.wait = 0
	}
	return t
}

// durationOf returns the time that a call of pulumi.Timeouts allows for an object to come, or 0.
func (c *checker) durationOf(call *ast.CallExpr) time.Duration {
	fields := c.fieldsOf(call.Args[0])
	text := cmp.Or(fields["Read"], fields["Create"], fields["Update"])
	if text == nil {
		return 0
	}
	value := c.info.Types[c.only(text)].Value
	if value == nil {
		return 0
	}
	d, err := time.ParseDuration(constant.StringVal(value))
	if err != nil {
		return 0
	}
	return max(d, 0)
}

// fieldsOf returns the fields that a struct literal names, or that of which e is the address.
func (c *checker) fieldsOf(e ast.Expr) map[string]ast.Expr {
	fields := map[string]ast.Expr{}
	if lit := c.literalOf(e); lit != nil {
		for _, element := range lit.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				fields[types.ExprString(pair.Key)] = pair.Value
			}
		}
	}
	return fields
}

func (c *checker) literalOf(e ast.Expr) *ast.CompositeLit {
	e = c.only(e)
	if address, ok := e.(*ast.UnaryExpr); ok {
		e = address.X
	}
	lit, _ := e.(*ast.CompositeLit)
	return lit
}

// checkTimeouts reports pulumi.Timeouts on a read that is not rewritten as a whole.
func (c *checker) checkTimeouts(read *ast.CallExpr) {
	t := c.timeoutsOf(read)
	if t.calls == nil {
		return
	}
	f := finding{at: read, category: "option", message: timeoutsMessage(read)}
	if t.wait > 0 && c.calls(read, readPath, "Get", "Keep") {
		f.title = "Use read.Wait"
		f.fix = func(p *patch) { p.addOptions(read, read.Args[3], p.replaceTimeouts(read, t, p.replaceNode)) }
	}
	c.findings = append(c.findings, f)
}

func timeoutsMessage(read *ast.CallExpr) string {
	return "pulumi.Timeouts does not make " + nameOf(read) + " wait, so a late object fails the run at once: use read.Get with read.Wait"
}

// replaceTimeouts puts read.Wait in the place of a pulumi.Timeouts that serves the read alone.
// One that may serve others stays, and then read.Wait is returned, for the caller to add.
func (p *patch) replaceTimeouts(read *ast.CallExpr, t timeouts, replace func(ast.Node, string)) (added []string) {
	if t.wait == 0 {
		return nil
	}
	for _, call := range t.calls {
		lit := p.literalOf(call.Args[0])
		if p.servesOnly(call, read) && lit != nil && within(lit, call) && !p.usesLocals(call) {
			replace(call, p.waitOption(call, t.wait))
		} else if added == nil {
			added = []string{p.waitOption(read, t.wait)}
		}
	}
	return added
}

// usesLocals reports whether a variable might be left unused without n.
func (p *patch) usesLocals(n ast.Node) bool {
	return slices.ContainsFunc(find[*ast.Ident](n), func(id *ast.Ident) bool {
		v := p.variable(id)
		return v != nil && v.Kind() == types.LocalVar
	})
}

// servesOnly reports whether an option is written in the read, or in the value of a local variable whose one use is there.
func (p *patch) servesOnly(option, read *ast.CallExpr) bool {
	return within(option, read) || slices.ContainsFunc(read.Args, func(arg ast.Expr) bool {
		v := p.variable(arg)
		return v != nil && v.Kind() == types.LocalVar && len(p.index().uses[v]) == 1 && within(option, p.only(arg))
	})
}

func (p *patch) waitOption(at ast.Node, d time.Duration) string {
	unit, name := time.Nanosecond, "Nanosecond"
	for i, larger := range []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour} {
		if d%larger == 0 {
			unit, name = larger, []string{"Millisecond", "Second", "Minute", "Hour"}[i]
		}
	}
	amount := p.qualifier("time", at.Pos()) + name
	if d != unit {
		amount = fmt.Sprintf("%d*%s", int64(d/unit), amount)
	}
	return p.qualifier(readPath, at.Pos()) + "Wait(" + amount + ")"
}
