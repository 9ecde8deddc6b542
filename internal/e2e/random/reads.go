package random

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// absent is the value of a Find or a TryLookup that gives nil.
const absent = "absent"

// id returns the ID of a read, and what a careful user of the stock getter would name in its DependsOn.
func (e *execution) id(ctx *pulumi.Context, n Node) (pulumi.StringOutput, pulumi.ResourceArrayInput) {
	source := e.program.source(n)
	from, ok := e.nodes[source.Name]
	if !ok {
		from = fields{name: text(outside), resource: pulumi.ResourceArray{}}
	}
	if group, ok := e.holders[n.From].(*standin.Group); ok && n.is(Read, Find, Func) && e.program.canFollowGroup(n, e.style == Tracked) {
		from.name = pulumi.OutputWithDependencies(ctx.Context(), from.name, group).(pulumi.StringOutput)
	}
	if source.Kind == Remote && slices.ContainsFunc(e.program, func(o Node) bool { return o.Parent == source.Name }) {
		from.resource = pulumi.ResourceArray{} // To name it could close a cycle.
	}
	suffix := ""
	if copies, _ := e.program.copies(n); copies {
		suffix = copySuffix
	}
	if n.Absent {
		suffix += "-never"
	}
	if n.Kind == Keep {
		suffix = firstSuffix
	}
	if n.Kind == Keep && !e.program.hasMaker(n) {
		from.name = from.name.ApplyT(func(string) string { return outside }).(pulumi.StringOutput)
	}
	return e.carry(ctx, n.Via, from.name, suffix), from.resource
}

func (e *execution) read(ctx *pulumi.Context, n Node, opts []pulumi.ResourceOption) (fields, error) {
	id, source := e.id(ctx, n)
	if e.style == StockDependsOn {
		opts = append(opts, pulumi.DependsOnInputs(source))
	}
	if !e.style.ours() {
		return e.stockRead(ctx, n, id, source, opts)
	}
	if from := e.program.source(n); n.Watches && from.Kind == Resource {
		opts = append(opts, read.ChangesWith(e.holders[from.Name], "value", "token"))
	}
	if n.Kind == Keep {
		e.note(n.Name+".id", id)
		return e.keep(ctx, n, id, opts), nil
	}
	if _, late := e.program.copies(n); !n.Absent && (late || n.Wait) {
		opts = append(opts, read.Wait(5*time.Second))
	}
	if n.Until {
		opts = append(opts, read.Wait(5*time.Second), read.Until(func(context.Context, read.Target) error { return nil }))
	}
	switch n.Kind {
	case After:
		return inside(read.After(ctx, id, func(ctx *pulumi.Context, id string) (output.Output[any], error) {
			t, err := read.Get(ctx, standin.GetThing, n.Name, pulumi.String(id), opts...)
			return output.Known[any](t), err
		})), nil
	case Find:
		return found(read.Find(ctx, standin.GetThing, n.Name, id, opts...)), nil
	case Lookup:
		if n.Optional {
			return tried(read.TryLookup[map[string]string](ctx, standin.LookupThingOutput, n.Name, standin.LookupArgs{Name: id},
				append(opts, read.AbsentIf(standin.IsMiss))...)), nil
		}
		return looked(read.Lookup(ctx, standin.LookupThingOutput, n.Name, standin.LookupArgs{Name: id}, opts...)), nil
	case Func:
		return looked(output.To[pulumi.StringMapOutput](read.Func(ctx, func(_ context.Context, name string) (map[string]string, error) {
			o, ok, err := e.cloud.Read(e.program.region(n), name)
			if !ok {
				return nil, cmp.Or(err, read.NotYet("not there"))
			}
			return map[string]string{"name": o.Name, "value": o.Value}, nil
		}, n.Name, id, opts...))), nil
	}
	t, err := read.Get(ctx, standin.GetThing, n.Name, id, opts...)
	return e.got(n, t, err)
}

func (p Program) region(n Node) string {
	if p.provider(n) == "" {
		return ""
	}
	return region
}

// stockRead has a getter stand in for Func, and for a Find of what is there.
func (e *execution) stockRead(ctx *pulumi.Context, n Node, id pulumi.StringOutput, source pulumi.ResourceArrayInput,
	opts []pulumi.ResourceOption,
) (fields, error) {
	switch {
	case n.Absent:
		return fields{text(outside), text(absent), text(""), pulumi.ResourceArray{}}, nil
	case n.Kind == After:
		return inside(id.ApplyT(func(id string) (any, error) { return standin.GetThing(ctx, n.Name, pulumi.ID(id), nil, opts...) })), nil
	case n.Kind == Lookup:
		var invoke []pulumi.InvokeOption
		for _, opt := range opts {
			invoke = append(invoke, opt.(pulumi.InvokeOption))
		}
		f := looked(standin.LookupThingOutput(ctx, standin.LookupArgs{Name: id}, invoke...))
		f.resource = source
		return f, nil
	}
	t, err := standin.GetThing(ctx, n.Name, standin.ID(id), nil, opts...)
	f, err := e.got(n, t, err)
	if n.Kind == Keep {
		// As with a real Keep, what follows the node does not wait for it.
		f.name, f.resource = text(outside), pulumi.ResourceArray{}
	}
	return f, err
}

// got takes the result of a getter.
func (e *execution) got(n Node, t *standin.Thing, err error) (fields, error) {
	if err != nil {
		return fields{}, err
	}
	if n.Kind == Read {
		e.holders[n.Name] = t
	}
	return fieldsOf(t), nil
}

func looked(result pulumi.StringMapOutput) fields {
	return fields{name: result.MapIndex(pulumi.String("name")), value: result.MapIndex(pulumi.String("value")), token: text("")}
}

func tried(result output.Output[*map[string]string]) fields {
	return looked(output.To[pulumi.StringMapOutput](output.Apply(result, func(r *map[string]string) (map[string]string, error) {
		if r == nil {
			return map[string]string{"name": outside, "value": absent}, nil
		}
		return *r, nil
	})))
}

func found(thing output.Output[*standin.Thing]) fields {
	field := func(fallback string, of func(*standin.Thing) pulumi.StringOutput) pulumi.StringOutput {
		return output.Bind(thing, func(t *standin.Thing) pulumi.StringOutput {
			if t == nil {
				return text(fallback)
			}
			return of(t)
		})
	}
	return fields{
		name:  field(outside, func(t *standin.Thing) pulumi.StringOutput { return t.Name }),
		value: field(absent, func(t *standin.Thing) pulumi.StringOutput { return t.Value }),
		token: field("", func(t *standin.Thing) pulumi.StringOutput { return t.Token }),
	}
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
