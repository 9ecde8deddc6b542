package reader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
)

// request is one use of Get, Find, Lookup or Func. It is passed by value, and never changes.
type request struct {
	ctx   *pulumi.Context
	run   *run.Run
	world world
	name  string
	// outer is what the Afters around it pass on.
	outer scope
	opts  option.Parsed

	// token is the type of the object, or "" for a lookup.
	token    string
	settings option.Settings
	limit    limit
	offline  bool
}

// newRequest returns a request that is usable even with an error.
func newRequest(ctx *pulumi.Context, name string, opts []pulumi.ResourceOption) (r request, err error) {
	r = request{ctx: ctx, run: run.Of(ctx), world: worldOf(ctx), name: name, outer: scopeOf(ctx)}
	r.opts, err = option.Parse(opts)
	return r, err
}

// of returns the request with its options applied to a type of object.
func (r request) of(token string) (_ request, err error) {
	r.token = token
	if r.settings, err = r.opts.Settings(token); err != nil {
		return r, err
	}
	r.settings.Tracker = cmp.Or(r.settings.Tracker, r.run.Tracker.Load())
	if r.offline, err = isOffline(r.ctx, r.world); err != nil {
		return r, err
	}
	r.limit, err = newLimit(r.settings.Timeout)
	return r, err
}

// label names the request as messages do. The ID is "" if it is unknown or secret.
func (r request) label(id string) string {
	switch name := "read " + redact.Quote(r.name); {
	case r.token == "":
		return name
	case id == "":
		return fmt.Sprintf("%s (%s)", name, redact.Line(r.token))
	default:
		return fmt.Sprintf("%s (%s %s)", name, redact.Line(r.token), redact.Quote(id))
	}
}

// decide is rule.Decide, with a failure as an error. It finds out whether the run is narrowed only where that matters.
func decide(w world, label string, f rule.Facts) (rule.Verdict, error) {
	v := rule.Decide(f)
	if v.Action != rule.Fail {
		return v, nil
	}
	f.IsTargetedRun = true
	if spared := rule.Decide(f); spared.Action == rule.Omit && w.narrowed(fmt.Errorf("%s: %s", label, v.Reason)) != "" {
		return spared, nil
	}
	return v, errors.New(v.Reason)
}

// unnamedLoss returns an upstream for an input that is unknown in a narrowed up although no custom upstream is lost, as
// when a component lacks a child. It is a resource that the run skips, so the engine refuses any target that uses the result.
func unnamedLoss(w world, label string, f rule.Facts) []rule.Upstream {
	if f.Preview || f.Unknown == "" || slices.ContainsFunc(f.Upstreams, func(u rule.Upstream) bool {
		return u.State == rule.Failed || u.Lost() && !u.Component
	}) {
		return nil
	}
	urn := w.narrowed(fmt.Errorf("%s: %s", label, rule.Decide(f).Reason))
	if urn == "" {
		return nil
	}
	return []rule.Upstream{{URN: string(urn), Label: "a part of what it derives from", State: rule.Absent}}
}

// announce prints the one line of a read that does not happen, beside row if there is one.
func announce(w world, label string, v rule.Verdict, row pulumi.Resource) {
	switch v.Action {
	case rule.Defer:
		w.info(fmt.Sprintf("%s is deferred: %s; what uses it may show as changed or replaced", label, v.Reason), row)
	case rule.Omit:
		w.info(fmt.Sprintf("%s is left out: %s", label, v.Reason), nil)
	}
}
