package hold

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/output"
)

// Find is read.Find.
func Find[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[R] {
	got, o, err := Start(ctx, rule.Find, get, name, id, opts)
	if err != nil {
		return output.Failed[R](err)
	}
	return inBackground[output.Output[R]](o.call, func() (sdk.Value, error) {
		result, err := o.Finish()
		if err != nil || result.Verdict.Action != rule.UseFallback {
			return sdk.Value{V: got, Known: result.Verdict.Action == rule.Read, Deps: o.usersDependOn(result)}, err
		}
		if result.Facts.Stored == rule.InStack && o.getter.sent == nil {
			o.world.warn(result.Label.String()+": the last up found the object, and now it is gone, so Find gives nil", nil)
		}
		return sdk.Value{V: *new(R), Known: true, Deps: o.usersDependOn(result)}, nil
	})
}

// Gone is read.Gone. It calls the getter only to learn the type and the provider, and never sends its read.
func Gone[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[bool] {
	_, o, err := Start(ctx, rule.Gone, get, name, id, opts)
	if err != nil {
		return output.Failed[bool](err)
	}
	return inBackground[output.Output[bool]](o.call, func() (sdk.Value, error) {
		result, err := o.Finish()
		return sdk.Value{V: true, Known: result.Verdict.Action == rule.Read, Deps: edgesOf(result)}, err
	})
}

// ObjectCall is a call that has a getter: a Get, a Find, a Keep or a Gone.
type ObjectCall struct {
	*call
	getter *heldGetter
	id     identifier
	// store is set for a Keep on the engine, once its request is made.
	store keeper
	// done lets the run end.
	done func()
}

// Start does the part of a read that belongs on the caller's goroutine: it calls the getter, and so the program's
// transformations. The caller must then call Finish. After an error the run has failed, and there is nothing to finish.
func Start[R pulumi.CustomResource, S any](ctx *pulumi.Context, kind rule.Kind, get Getter[R, S],
	name string, id pulumi.Input, opts []pulumi.ResourceOption,
) (got R, o *ObjectCall, err error) {
	if err := checkContext(ctx, name); err != nil {
		return got, nil, err
	}
	c, badOption := newCall(ctx, kind, name, opts)
	identifier, badID := newIdentifier(id)
	o = &ObjectCall{call: c, getter: holdGetter(c, get), id: identifier, done: c.program.begin()}

	// The state stores each frame of the getter's stack with the read. So the getter is called from here, and what follows it is deferred.
	defer func() { err = o.takeOver(got, err, cmp.Or(badOption, badID)) }()
	if get == nil {
		return got, o, ErrNilFunc
	}
	defer redact.Recover(len(c.outer.secrets) > 0, &err)
	got, err = get(ctx, name, o.getter.id, *new(S), o.getter.options()...)
	return got, o, err
}

// takeOver is given what the getter returned, and any error in the call's other arguments. It fails the run if the read cannot go on.
func (o *ObjectCall) takeOver(got pulumi.CustomResource, ofGetter, ofArguments error) error {
	badGetter := o.getter.takeOver(got, ofGetter)
	badSetting := o.applyOptions(o.getter.token, o.getter.objectType)
	if err := cmp.Or(badGetter, ofArguments, badSetting); err != nil {
		return o.publishFailure(o.label(""), err)
	}
	return nil
}

// Finish does the rest of a read, and blocks until its outputs are published. Any error that it returns has failed the run already.
func (o *ObjectCall) Finish() (reader.Result, error) {
	request, err := o.request()
	if err != nil {
		return reader.Result{}, o.publishFailure(request.Label, err)
	}
	result, err := reader.Resolve(o.program.waits, request)
	if err != nil {
		return result, o.publishFailure(result.Label, err)
	}
	o.advise(result)
	o.publish(result)
	return result, nil
}

// request waits for the ID, the state, the upstreams and the provider. With an error, the request has only its label.
func (o *ObjectCall) request() (reader.Request, error) {
	failed := reader.Request{Label: o.label("")}
	script := o.world.script(o.name)
	facts, err := o.admit(script != nil)
	if err != nil {
		return failed, err
	}

	in := o.inherited()
	id, err := o.id.await(o.call, &in)
	if err != nil {
		return failed, err
	}
	failed.Label.ID = id.text
	facts.HasID = id.text != ""
	facts.IDSecret = in.flags.Secret
	facts.IDEmpty = in.flags.Known && id.text == "" && id.query == nil
	if err := in.await(o.ctx, "its state", o.getter.state); err != nil {
		return failed, err
	}
	keepers, err := o.keepers(&in)
	if err != nil {
		return failed, err
	}

	added, err := o.getter.transformed(o.ctx.Context())
	if err != nil {
		return failed, err
	}
	s, err := o.follow(facts, in, o.use(), o.addedUpstreams(added))
	if err != nil {
		return failed, err
	}
	o.getter.urn = o.program.run.Engine.URN(s.parent, o.token, o.name)
	o.settings.Tracker.Read(o.getter.urn, s.parent)
	if err := o.consultStack(&s.facts); err != nil {
		return failed, err
	}
	at, err := o.address(&s, id.text)
	if err != nil {
		return failed, err
	}

	target := o.target(at.Shown, s.provider)
	target.Query = id.query
	request := o.newRequest(s, target, o.world.stack(o.subject(s)), o.getter.urn)
	own := source.OwnCheck{Check: o.ownCheck(id), Target: target}
	provider := o.world.provider(o, s, at, slices.Concat(o.getter.askedSecret, added.Secret))
	o.chooseSource(&request, provider, own, script)
	if o.kind == rule.Keep {
		o.store, err = o.newKeeper(s, at, id.query, keepers)
		request.Store = o.store
	}
	return request, err
}

// admit returns the facts that need no waiting, or an error if they show that the call cannot be served.
func (o *ObjectCall) admit(hasScript bool) (rule.Facts, error) {
	f := o.facts()
	f.HasScript = hasScript
	f.HasOwnCheck = o.settings.Ready != nil || o.id.selector != nil
	canCheck, err := o.world.canCheckExistence()
	if err != nil {
		return f, err
	}
	f.OldEngine = !canCheck
	if refusal := rule.Admit(f); refusal != "" {
		return f, fmt.Errorf("%s\n  %s", refusal, dialect.OldEngineRemedy)
	}
	if o.kind != rule.Keep {
		return f, nil
	}
	if o.position.InApply {
		return f, errKeepInApply
	}
	// An up adds to the stack, and a migration must know which upstreams were there before.
	return f, o.world.loadStack()
}

// consultStack notes in f whether the stack holds a Find. A Get looks there only if it must, so here it makes sure that it may.
func (o *ObjectCall) consultStack(f *rule.Facts) (err error) {
	// To ask adds the built-in provider to the run, and a saved plan has none if its preview skipped the ApplyT.
	f.MayAskStack = !o.position.InApply || len(f.Upstreams) > 0
	switch {
	case o.kind == rule.Find:
		f.Stored, err = o.world.stored(o.getter.urn)
	case f.MayAskStack && !f.OldEngine:
		err = o.world.inspector().EnsureBuiltinProvider()
	}
	return err
}

// use says where the SDK sends the getter's read.
func (o *ObjectCall) use() engine.Use {
	use := engine.Use{Token: o.token, Plugin: o.getter.plugin, Holder: o.getter.resource}
	use.PackageRef = o.world.packageRef(o.token, o.getter.versions)
	return use
}

// addedUpstreams returns the dependencies that the program's transformations have given the read. The
// SDK adds them to a read that is sent. A Get has no result without one, so it need not follow them itself.
func (o *ObjectCall) addedUpstreams(added sdk.Rehearsal) (more []pulumi.Resource) {
	if o.kind == rule.Get {
		return nil
	}
	for _, urn := range added.Dependencies {
		more = append(more, sdk.ByURN(urn))
	}
	return more
}

// address says how to ask the provider for the object with the given ID, which may be "". It notes in s if no object can have that ID.
func (o *ObjectCall) address(s *settled, id string) (at dialect.Address, err error) {
	at.Subject = dialect.Subject{Token: o.token, Type: o.objectType, ID: id, URN: o.getter.urn, Provider: s.provider}
	at.Shown = id
	if s.inputs.flags.Known {
		at.State, err = sdk.Encode(o.ctx, o.getter.state)
	}
	if err != nil || id == "" || s.facts.ProviderUnknown {
		return at, err
	}
	checked, err := o.world.dialect(o.objectType).Address(at.Subject)
	if malformed, ok := errors.AsType[dialect.MalformedID](err); ok {
		s.facts.IDMalformed = malformed.Error()
		return at, nil
	}
	return checked, err
}

// ownCheck returns that of the options or the selector, or nil.
func (o *ObjectCall) ownCheck(id settledID) *option.Check {
	if o.settings.Ready == nil && o.id.selector != nil {
		return &id.exists
	}
	return o.settings.Ready
}

// chooseSource gives the request its source. provider is nil under mocks, and script is nil unless readtest has one for the read.
func (o *ObjectCall) chooseSource(request *reader.Request, provider *source.Provider, own source.OwnCheck, script source.Script) {
	mocked := source.Mocked{Getter: o.getter, Name: o.name}
	isGone := o.kind == rule.Gone
	request.Awaits = "it to exist"
	switch {
	case script != nil && isGone:
		request.Source = source.ScriptedGone{Script: script}
	case script != nil:
		request.Source, request.Awaits = source.Scripted{Mocked: mocked, Script: script, Own: own}, "it to be ready"
	case provider == nil:
		request.Source = mocked
	case isGone:
		request.Source = &source.Gone{Provider: *provider, Own: own}
	case own.Check != nil:
		request.Source, request.Awaits = source.Watched{Own: own, Reader: provider}, own.Check.What
	default:
		request.Source = provider
	}
	if isGone {
		request.Awaits = "it to be gone"
	}
	if own.Check == nil {
		request.Asks = reader.Provider
	}
}
