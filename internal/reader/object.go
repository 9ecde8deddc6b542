package reader

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// object is a call that reads a provider's object by its ID: a Get or a Find.
type object struct {
	*call
	idInput pulumi.Output
	// state is what the getter sends with the read.
	state pulumi.Input

	// id is as the user gave it, and hints is what to send in place of state.
	id    string
	hints pulumi.Map
}

func newObject(ctx *pulumi.Context, name string, id pulumi.Input, opts []pulumi.ResourceOption) (*object, error) {
	c, err := newCall(ctx, name, opts)
	o := &object{call: c}
	if err != nil {
		return o, err
	}
	if sdk.IsNil(id) {
		id = pulumi.String("")
	}
	if t := id.ElementType(); t.Kind() != reflect.Interface && !isID(t) {
		return o, wrongID(t)
	}
	if o.idInput, err = sdk.ToOutput(id); err != nil {
		return o, fmt.Errorf("the ID: %w", err)
	}
	return o, nil
}

func isID(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.String
}

func wrongID(t reflect.Type) error {
	return fmt.Errorf("the ID has type %v\n  pass a string, a pulumi.ID, or a pointer to one", t)
}

// settle gathers the facts and returns the final verdict. It blocks for as long as the read waits.
func (o *object) settle() (rule.Verdict, error) {
	if err := o.plan(); err != nil {
		return rule.Verdict{}, err
	}
	if err := o.awaitID(); err != nil {
		return rule.Verdict{}, err
	}
	if err := o.inherit("its state", o.state); err != nil {
		return rule.Verdict{}, err
	}
	if err := o.survey(); err != nil {
		return rule.Verdict{}, err
	}
	// An ID that the read will not use need not be well formed.
	if rule.Decide(o.facts).Action == rule.Read {
		id, hints, err := o.world.dialect(o.target.Type).Address(o.ctx.Context(), o.subject())
		if err != nil {
			return rule.Verdict{}, err
		}
		o.target.ID, o.hints = id, hints
	}
	return o.resolve()
}

// sent is what goes with the read itself, which an up stores in state. So there a
// getter that sends nothing stays as it is: its hints would only save time.
func (o *object) sent() pulumi.Map {
	if o.facts.Preview || !sdk.IsNil(o.state) {
		return o.hints
	}
	return nil
}

func (o *object) awaitID() error {
	v, err := sdk.Await(o.ctx.Context(), o.idInput)
	if err != nil {
		return err
	}
	if v.Known && !sdk.IsNil(v.V) {
		rv := reflect.ValueOf(v.V)
		if !isID(rv.Type()) {
			return wrongID(rv.Type())
		}
		o.id = reflect.Indirect(rv).String()
	}
	if o.id == engine.UnknownID {
		o.id, v.Known = "", false
	}
	o.absorb("its ID", v)
	o.facts.IDSecret, o.facts.IDEmpty = o.inherited.Secret, v.Known && o.id == ""
	if !o.facts.IDSecret {
		o.target.ID = o.id
	}
	return nil
}

// plan chooses the steps. It comes first, so that an engine that cannot take them says so at once.
func (o *object) plan() error {
	if !o.world.real() {
		o.steps = o.world.script(o.name)
		return nil
	}
	checks := o.settings.Ready
	if len(checks) == 0 && o.settings.Exists != nil {
		checks = []option.Check{*o.settings.Exists}
	}
	for _, check := range checks {
		o.steps = append(o.steps, step{what: check.What, try: func(ctx context.Context, block bool) error {
			return check.Run(ctx, o.target, block)
		}})
	}
	if len(checks) == 0 && (o.facts.Waits || o.facts.Find) {
		can, err := o.run.Engine.CanProbe()
		if err != nil {
			return err
		}
		if !can {
			return dialect.ErrNoProbe
		}
		o.steps = []step{{what: "it to exist", try: o.probe}}
	}
	o.steps = slices.Concat(o.steps, o.userSteps())
	return nil
}

// probe asks the provider whether the object exists.
func (o *object) probe(ctx context.Context, _ bool) error {
	slots := o.run.Probes
	if err := slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer slots.Release(1)
	props := o.state
	if o.hints != nil {
		props = o.hints
	}
	exists, err := o.run.Engine.Exists(ctx, o.target.Type, o.id, props, o.target.Provider)
	if exists || err != nil {
		return err
	}
	if err := o.run.Dialects.ConfirmMiss(o.ctx.Context(), o.run.Engine, o.subject()); err != nil {
		return err
	}
	return wait.ErrMissing
}

func (o *object) subject() dialect.Subject {
	return dialect.Subject{Type: o.target.Type, ID: o.id, State: o.state, Provider: o.target.Provider, Config: o.config}
}
