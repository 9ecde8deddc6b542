// Package option carries our options inside the SDK's sealed ResourceOption.
//
// Each is a DependsOnInputs whose input is rejected. Our functions take it out
// again; any other function awaits it, and fails the run with its message.
package option

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// Target is the object that a check looks at.
type Target struct {
	// Kind says whether the check is for one object, for a list of them, or for none to be left.
	Kind rule.Kind
	// Token is the object's type as the program's SDK has it, and Type is the one under which dialects know it.
	Token, Type, ID string
	Provider        pulumi.ProviderResource
	Pulumi          *pulumi.Context

	// Upstreams are those of the request.
	Upstreams []rule.Upstream
	// MissHasMeaning is true if a miss may give a result, so that no read would show a check to have looked in the wrong place.
	MissHasMeaning bool
	// WaitsForObject is as in the request's settings.
	WaitsForObject bool
	// Query is what a [Selector] has bound, if that stands for the ID.
	Query fmt.Stringer
	// Found must be called with the ID of an object that passes, and for a Gone with that of each that is left.
	Found func(id string)
	// Listed must be called with the objects of a list that passes.
	Listed func(objects []map[string]any)

	// These are set in a unit test that has scripts.

	// Scripted has the objects that the script gives, and is nil if the cluster is to be asked.
	Scripted []map[string]any
	// ScriptOf returns the script under a resource's name, or nil. That gives the resource's fields, or else the result of a try.
	ScriptOf func(name string) func() (map[string]any, error)
}

// Check is a test of ours on an object.
type Check struct {
	// What completes "waiting for".
	What string
	// Run returns nil, a *wait.NotYet or a final error. It may block until something changes, but only if it is told to.
	Run func(ctx context.Context, t Target, block bool) error
	// Verify is given the read's outputs, to check that they are what Run passed. Only a check of the object itself has it.
	Verify func(outputs map[string]any) error
	// Explain returns lines that say why Run did not pass, the most telling first. It may be nil.
	Explain func(ctx context.Context, t Target) []string
}

// Settings are the sum of a read's options.
type Settings struct {
	// These two are set first. Type is the one under which dialects know the object, or "" for a lookup.
	Kind rule.Kind
	Type string

	// Waits is true if an up repeats a check that does not pass, and WaitsForObject if it does so on a miss too.
	Waits, WaitsForObject bool
	// Timeout is set only by read.Wait.
	Timeout  time.Duration
	Every    time.Duration
	OnlyOnUp bool
	Tracker  *upstream.Tracker
	RetryIf  []func(error) bool
	AbsentIf []func(error) bool
	// Upstreams are followed as those of a dependsOn are.
	Upstreams []pulumi.Resource
	Watches   []Watch
	// Keepers are the values in read.Keepers.
	Keepers []pulumi.Input
	// Pick names the part of its object that a Keep stores. It is "" in Go, where a function picks that.
	Pick string

	// The checks, in the order in which they must pass. Each may be nil.

	// Producers passes once what makes the object has caught up with its spec.
	Producers *Check
	// Ready proves that the object exists, so its provider is not asked.
	Ready *Check
	// Conditions are the user's own.
	Conditions []func(context.Context, Target) error
	// OnResult are those of read.When.
	OnResult []ResultCondition
	// Guard runs beside a wait, and never passes. If it finds that a producer has failed, that ends the wait.
	Guard *Check

	// Shared is for the options of one package, which build those checks together.
	Shared any
}

// AwaitObject makes the request wait, on a miss too.
func (s *Settings) AwaitObject() { s.Waits, s.WaitsForObject = true, true }

// CheckTakesConditions returns an error if the request has no object for a condition to look at.
func (s *Settings) CheckTakesConditions() error {
	if s.Kind == rule.Gone {
		return errors.New("read.Gone waits until there is no object, so it takes no condition on one: drop the option")
	}
	return nil
}

// ResultCondition is one read.When.
type ResultCondition struct {
	// Takes is the type of the function's argument.
	Takes reflect.Type
	Holds func(result any) error
}

// When adds a read.When to the settings.
func When[T any](s *Settings, ready func(T) error) error {
	if s.Type != "" {
		return errors.New("it is for the result of a Lookup, a TryLookup or a Func: for an object, use read.Until, or kube.When on Kubernetes")
	}
	s.AwaitObject()
	s.OnResult = append(s.OnResult, ResultCondition{reflect.TypeFor[T](), func(result any) error {
		typed, err := sdk.As[T](result)
		if err != nil {
			return fmt.Errorf("read.When: the result: %w", err)
		}
		return ready(typed)
	}})
	return nil
}

// Watch is one read.ChangesWith.
type Watch struct {
	Upstream pulumi.Resource
	Paths    []value.Path
}

// Watch adds a read.ChangesWith to the settings.
func (s *Settings) Watch(upstream pulumi.Resource, paths []string) error {
	if sdk.IsNil(upstream) {
		return errors.New("the upstream is nil: check what gave it")
	}
	if _, custom := upstream.(pulumi.CustomResource); !custom && len(paths) > 0 {
		return errors.New("the upstream is a component, whose properties cannot be compared: give no paths, or name one of its resources")
	}
	watch := Watch{Upstream: upstream}
	for _, text := range paths {
		path, err := value.ParsePath(text)
		if err != nil {
			return fmt.Errorf("%s: %w", redact.Quote(text), err)
		}
		watch.Paths = append(watch.Paths, path)
	}
	s.Upstreams, s.Watches = append(s.Upstreams, upstream), append(s.Watches, watch)
	return nil
}

type carrier struct {
	pulumi.ResourceArrayOutput
	name  string
	apply func(*Settings) error
}

// New returns an option. Messages call it by name.
func New(name string, apply func(*Settings) error) pulumi.ResourceOption {
	misplaced := fmt.Errorf("%s was given to a constructor or getter that cannot honour it: "+
		"pass it to one of this library's reads, such as read.Get", name)
	return pulumi.DependsOnInputs(carrier{sdk.Rejected[pulumi.ResourceArrayOutput](misplaced), name, apply})
}

// Parsed is a list of options, taken apart.
type Parsed struct {
	// All is the SDK's view of the whole list.
	All *pulumi.ResourceOptions
	// Stock is the list without our options and without dependsOn.
	Stock []pulumi.ResourceOption
	// DependsOnInputs are the user's own.
	DependsOnInputs []pulumi.ResourceArrayInput
	ours            []carrier
}

// Parse takes opts apart, inside pulumi.Composite too. The result is usable even with an error.
func Parse(opts []pulumi.ResourceOption) (p Parsed, err error) {
	defer func() {
		if recover() != nil {
			p = Parsed{All: &pulumi.ResourceOptions{}}
			err = fmt.Errorf("an option holds a nil resource or provider: check what gave it")
		}
	}()
	if p.All, err = pulumi.NewResourceOptions(opts...); err != nil {
		return Parsed{All: &pulumi.ResourceOptions{}}, err
	}
	for _, in := range p.All.DependsOnInputs {
		if c, ok := in.(carrier); ok {
			p.ours = append(p.ours, c)
		} else {
			p.DependsOnInputs = append(p.DependsOnInputs, in)
		}
	}
	for _, opt := range opts {
		one, err := pulumi.NewResourceOptions(opt)
		if err != nil {
			return p, err
		}
		if len(one.DependsOn)+len(one.DependsOnInputs) == 0 {
			p.Stock = append(p.Stock, opt)
		} else {
			p.Stock = append(p.Stock, withoutDependsOn(one)...)
		}
	}
	return p, nil
}

// withoutDependsOn rebuilds the parts of a composite option that a read or its children use.
func withoutDependsOn(o *pulumi.ResourceOptions) []pulumi.ResourceOption {
	opts := []pulumi.ResourceOption{
		pulumi.Providers(o.Providers...),
		pulumi.AdditionalSecretOutputs(o.AdditionalSecretOutputs),
		pulumi.Aliases(o.Aliases),
		pulumi.Transformations(o.Transformations),
	}
	if o.Parent != nil {
		opts = append(opts, pulumi.Parent(o.Parent))
	}
	if o.Provider != nil {
		opts = append(opts, pulumi.Provider(o.Provider))
	}
	if o.Protect {
		opts = append(opts, pulumi.Protect(true))
	}
	if o.Version != "" {
		opts = append(opts, pulumi.Version(o.Version))
	}
	if o.PluginDownloadURL != "" {
		opts = append(opts, pulumi.PluginDownloadURL(o.PluginDownloadURL))
	}
	return opts
}

// Settings applies our options for a read of the given type.
func (p Parsed) Settings(kind rule.Kind, token string) (Settings, error) {
	s := Settings{Kind: kind, Type: token}
	if kind == rule.Gone {
		s.AwaitObject()
	}
	for _, c := range p.ours {
		if err := c.apply(&s); err != nil {
			return s, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return s, nil
}
