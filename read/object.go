package read

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/semaphore"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/hint"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// maxProbes is the most existence checks that a run has in flight.
const maxProbes = 16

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
func (o *object) settle() (verdict, error) {
	if err := o.plan(); err != nil {
		return verdict{}, err
	}
	if err := o.awaitID(); err != nil {
		return verdict{}, err
	}
	if err := o.inherit("its state", o.state); err != nil {
		return verdict{}, err
	}
	if err := o.survey(); err != nil {
		return verdict{}, err
	}
	// An ID that the read will not use need not be well formed.
	if decide(o.facts).action == doRead && o.takesHints() {
		at, err := hint.Locate(o.ctx.Context(), o.target.Type, o.id, o.state)
		if err != nil {
			return verdict{}, err
		}
		o.target.ID = at.ID()
		if !sdk.IsNil(o.state) || !hint.Echoes(o.config) {
			o.hints = at.Props()
		}
	}
	return o.resolve()
}

// sent is what goes with the read itself, which an up stores in state. So there a
// getter that sends nothing stays as it is: its hints would only save time.
func (o *object) sent() pulumi.Map {
	if o.facts.preview || !sdk.IsNil(o.state) {
		return o.hints
	}
	return nil
}

func (o *object) takesHints() bool { return hint.IsObject(o.target.Type) && !o.ctx.RunningWithMocks() }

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
	o.facts.idSecret, o.facts.idEmpty = o.inherited.Secret, v.Known && o.id == ""
	if !o.facts.idSecret {
		o.target.ID = o.id
	}
	return nil
}

// plan chooses the steps. It comes first, so that an engine that cannot take them says so at once.
func (o *object) plan() error {
	if o.ctx.RunningWithMocks() {
		o.steps = o.scriptSteps()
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
	if len(checks) == 0 && (o.facts.waits || o.facts.find) {
		can, err := engine.CanProbe(o.ctx)
		if err != nil {
			return err
		}
		if !can {
			return fmt.Errorf("read.Wait and read.Find need Pulumi CLI %s or later\n"+
				`  upgrade the CLI; or, to wait for a Kubernetes object, add kube.Until("create")`, engine.ProbeVersion)
		}
		o.steps = []step{{what: "it to exist", try: o.probe}}
	}
	o.steps = slices.Concat(o.steps, o.userSteps())
	return nil
}

// probe asks the provider whether the object exists.
func (o *object) probe(ctx context.Context, _ bool) error {
	type key struct{}
	slots, _ := run.Once(o.ctx, key{}, func() (*semaphore.Weighted, error) { return semaphore.NewWeighted(maxProbes), nil })
	if err := slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer slots.Release(1)
	props := o.state
	if o.hints != nil {
		props = o.hints
	}
	exists, err := engine.Exists(ctx, o.ctx, o.target.Type, o.id, props, o.target.Provider)
	if exists || err != nil {
		return err
	}
	if sdk.Package(o.target.Type) == hint.Kubernetes {
		if err := hint.ConfirmMiss(o.ctx, o.target.Provider, o.config); err != nil {
			return err
		}
	}
	return wait.ErrMissing
}
