// Package option carries our options inside the SDK's sealed ResourceOption.
//
// Each is a DependsOnInputs whose input is rejected. Our functions take it out
// again; any other function awaits it, and fails the run with its message.
package option

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// Target is the object that a check looks at. Its first fields are those of read.Target.
type Target struct {
	Type, ID string
	Provider pulumi.ProviderResource
	Pulumi   *pulumi.Context

	// Query is what a [Selector] has bound, if that stands for the ID. A check calls Found with the ID of an object that passes.
	Query fmt.Stringer
	Found func(id string)
	// Scripted is the object itself, in a unit test.
	Scripted map[string]any
	// Warn prints a warning about the read.
	Warn func(text string)
}

// Check is a test of ours on an object. Run returns nil, a *wait.NotYet or a final
// error. It may block until something changes, but only if told to.
type Check struct {
	// What completes "waiting for". Of a guard, it says that the guard cannot see.
	What string
	Run  func(ctx context.Context, t Target, block bool) error
	// Verify is given the read's outputs, to check that they are what Run passed. A guard has none.
	Verify func(outputs map[string]any) error
}

// Settings are the sum of a read's options.
type Settings struct {
	// Type is the token of the object that is read, or "" for a lookup. It is set first.
	Type string

	Waits    bool
	Timeout  time.Duration
	OnlyOnUp bool
	Tracker  *upstream.Tracker
	RetryIf  []func(error) bool
	// Conditions are the user's own.
	Conditions []func(context.Context, Target) error
	// Ready checks prove that the object exists, so the provider is not asked.
	Ready []Check
	// Exists replaces asking the provider, where there is no Ready check.
	Exists *Check
	// Guards run beside a wait, and end it with any final error.
	Guards []Check
	// Sources hold back an up's read of a ready object, with rule.Lagging, while what makes it may be about to change it.
	Sources   []Check
	Upstreams []pulumi.Resource
}

type carrier struct {
	pulumi.ResourceArrayOutput
	name  string
	apply func(*Settings) error
}

// New returns an option. Messages call it by name.
func New(name string, apply func(*Settings) error) pulumi.ResourceOption {
	misplaced := fmt.Errorf("%s was given to a constructor or getter that cannot honour it: "+
		"pass it to read.Get, read.Find, read.Keep, read.Lookup or read.Func", name)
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
func (p Parsed) Settings(token string) (Settings, error) {
	s := Settings{Type: token}
	for _, c := range p.ours {
		if err := c.apply(&s); err != nil {
			return s, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return s, nil
}
