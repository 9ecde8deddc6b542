package random

import (
	"context"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
)

// Style is how a program's reads are written.
type Style string

// The styles. With StockDependsOn, each read names the resource that its ID comes from.
const (
	Ours           Style = "readafter"
	Stock          Style = "stock"
	StockDependsOn Style = "stock with DependsOn"
)

const (
	// outside is the object that is always there.
	outside    = "outside"
	copySuffix = "-copy"
	password   = "hunter2"
)

// fields is a node as later nodes see it.
type fields struct {
	name, value, token pulumi.StringOutput
	// resource is what a dependsOn would name.
	resource pulumi.ResourceArrayInput
}

func fieldsOf(t *standin.Thing) fields {
	return fields{t.Name, t.Value, t.Token, pulumi.NewResourceArray(t)}
}

// carrier appends a suffix to an output, and must keep its flags and dependencies.
type carrier func(ctx *pulumi.Context, in pulumi.StringOutput, suffix string, track ...pulumi.ResourceOption) pulumi.StringOutput

var carriers = []carrier{
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string, _ ...pulumi.ResourceOption) pulumi.StringOutput {
		return pulumi.Sprintf("%s%s", in, suffix)
	},
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string, _ ...pulumi.ResourceOption) pulumi.StringOutput {
		return output.To[pulumi.StringOutput](output.Apply2(output.From[string](in), output.Known(suffix),
			func(a, b string) (string, error) { return a + b, nil }))
	},
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string, _ ...pulumi.ResourceOption) pulumi.StringOutput {
		return ref.Expand("$(ref.in)"+suffix, ref.Scope{"in": in})
	},
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string, _ ...pulumi.ResourceOption) pulumi.StringOutput {
		return output.Bind(output.From[string](in), func(s string) pulumi.StringOutput { return pulumi.String(s + suffix).ToStringOutput() })
	},
	func(ctx *pulumi.Context, in pulumi.StringOutput, suffix string, _ ...pulumi.ResourceOption) pulumi.StringOutput {
		return read.Settled(ctx, pulumi.Sprintf("%s%s", in, suffix))
	},
	func(ctx *pulumi.Context, in pulumi.StringOutput, suffix string, track ...pulumi.ResourceOption) pulumi.StringOutput {
		return output.To[pulumi.StringOutput](read.Func(ctx,
			func(_ context.Context, s string) (string, error) { return s + suffix, nil }, "carrier", in, track...))
	},
}

// execution is one run of a program. It notes every value that the run knows.
type execution struct {
	program Program
	style   Style

	track  []pulumi.ResourceOption
	groups map[string]pulumi.Resource
	nodes  map[string]fields

	mu    sync.Mutex // owns known
	known map[string]string
}

func newExecution(p Program, style Style) *execution {
	return &execution{program: p, style: style, groups: map[string]pulumi.Resource{}, nodes: map[string]fields{}, known: map[string]string{}}
}

func (e *execution) run(ctx *pulumi.Context) error {
	if e.style == Ours {
		track, err := read.TrackUpdates(ctx)
		if err != nil {
			return err
		}
		e.track = append(e.track, track)
	}
	for _, n := range e.program {
		if err := e.declare(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) declare(ctx *pulumi.Context, n Node) (err error) {
	var opts []pulumi.ResourceOption
	if n.Parent != "" {
		opts = append(opts, pulumi.Parent(e.groups[n.Parent]))
	}
	if n.DependsOn != "" {
		opts = append(opts, pulumi.DependsOn([]pulumi.Resource{e.groups[n.DependsOn]}))
	}
	var f fields
	switch n.Kind {
	case Group:
		e.groups[n.Name], err = standin.NewGroup(ctx, n.Name, opts...)
		return err
	case Resource:
		f, err = e.resource(ctx, n, opts)
	default:
		f, err = e.read(ctx, n, opts)
	}
	if err != nil {
		return err
	}
	e.nodes[n.Name] = f
	for key, o := range map[string]pulumi.StringOutput{".name": f.name, ".value": f.value, ".token": f.token} {
		ctx.Export(n.Name+key, o.ApplyT(func(v string) string {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.known[n.Name+key] = v
			return v
		}))
	}
	return nil
}

func (e *execution) carry(ctx *pulumi.Context, n Node, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
	if e.style != Ours {
		return carriers[0](ctx, in, suffix)
	}
	return carriers[n.Via](ctx, in, suffix, e.track...)
}

func (e *execution) resource(ctx *pulumi.Context, n Node, opts []pulumi.ResourceOption) (fields, error) {
	value := fmt.Sprintf("/%s:%d:%d", n.Name, n.Epoch, n.Value)
	args := standin.ThingArgs{Epoch: pulumi.String(fmt.Sprint(n.Epoch)), Value: pulumi.String(value)}
	if n.Fixed {
		args.Name = pulumi.String(n.Name)
	}
	if from, ok := e.nodes[n.From]; ok {
		args.Value, args.Token = e.carry(ctx, n, from.value, value), e.carry(ctx, n, from.token, "+")
	}
	if n.Secret {
		args.Token = pulumi.ToSecret(pulumi.String(password + value)).(pulumi.StringOutput)
	}
	t, err := standin.NewThing(ctx, n.Name, &args, opts...)
	if err != nil {
		return fields{}, err
	}
	return fieldsOf(t), nil
}

func (e *execution) read(ctx *pulumi.Context, n Node, opts []pulumi.ResourceOption) (fields, error) {
	id := pulumi.String(outside).ToStringOutput()
	if from, ok := e.nodes[n.From]; ok {
		suffix := ""
		if n.Copy && e.program.managed(n.From) {
			suffix = copySuffix
		}
		id = e.carry(ctx, n, from.name, suffix)
		if e.style == StockDependsOn {
			opts = append(opts, pulumi.DependsOnInputs(from.resource))
		}
	}
	get := func(ctx *pulumi.Context, id pulumi.StringInput) (*standin.Thing, error) {
		if e.style == Ours {
			return read.Get(ctx, standin.GetThing, n.Name, id, append(opts, e.track...)...)
		}
		return standin.GetThing(ctx, n.Name, standin.ID(id), nil, opts...)
	}
	if n.Kind == Read {
		t, err := get(ctx, id)
		if err != nil {
			return fields{}, err
		}
		return fieldsOf(t), nil
	}
	if e.style != Ours {
		return inside(id.ApplyT(func(id string) (any, error) { return get(ctx, pulumi.String(id)) })), nil
	}
	return inside(read.After(ctx, id, func(ctx *pulumi.Context, id string) (output.Output[any], error) {
		t, err := get(ctx, pulumi.String(id))
		return output.Known[any](t), err
	})), nil
}

// inside is fieldsOf for a thing that a callback returned.
func inside(thing pulumi.Output) fields {
	field := func(of func(*standin.Thing) pulumi.StringOutput) pulumi.StringOutput {
		return thing.ApplyT(func(t any) pulumi.StringOutput { return of(t.(*standin.Thing)) }).(pulumi.StringOutput)
	}
	return fields{
		name:     field(func(t *standin.Thing) pulumi.StringOutput { return t.Name }),
		value:    field(func(t *standin.Thing) pulumi.StringOutput { return t.Value }),
		token:    field(func(t *standin.Thing) pulumi.StringOutput { return t.Token }),
		resource: thing.ApplyT(func(t any) []pulumi.Resource { return []pulumi.Resource{t.(*standin.Thing)} }).(pulumi.ResourceArrayOutput),
	}
}
