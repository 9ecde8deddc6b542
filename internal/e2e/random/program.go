package random

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

// Style is how a program's reads are written.
type Style string

// The styles. With StockDependsOn, each read names the resource that its ID comes from.
const (
	Tracked        Style = "readafter with Tracked"
	Untracked      Style = "readafter"
	Stock          Style = "stock"
	StockDependsOn Style = "stock with DependsOn"
)

func (s Style) ours() bool { return s == Tracked || s == Untracked }

// fields is a node as later nodes see it.
type fields struct {
	name, value, token pulumi.StringOutput
	// resource is what a dependsOn would name.
	resource pulumi.ResourceArrayInput
}

func fieldsOf(t *standin.Thing) fields {
	return fields{t.Name, t.Value, t.Token, pulumi.NewResourceArray(t)}
}

func text(s string) pulumi.StringOutput { return pulumi.String(s).ToStringOutput() }

// execution is one run of a program. It notes every value that the run knows.
type execution struct {
	program Program
	style   Style
	cloud   *cloud

	// holders are the components, the providers and the resources.
	holders map[string]pulumi.Resource
	nodes   map[string]fields

	mu    sync.Mutex // owns known
	known map[string]string
}

func newExecution(p Program, style Style, c *cloud) *execution {
	return &execution{program: p, style: style, cloud: c, holders: map[string]pulumi.Resource{}, nodes: map[string]fields{}, known: map[string]string{}}
}

func (e *execution) run(ctx *pulumi.Context) error {
	if e.style == Tracked {
		return read.Tracked(e.body)(ctx)
	}
	return e.body(ctx)
}

func (e *execution) body(ctx *pulumi.Context) error {
	for _, n := range e.program {
		if err := e.declare(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) options(n Node) []pulumi.ResourceOption {
	var opts []pulumi.ResourceOption
	if n.DependsOn != "" {
		opts = append(opts, pulumi.DependsOn([]pulumi.Resource{e.holders[n.DependsOn]}))
	}
	if name := e.program.provider(n); name != "" {
		opts = append(opts, pulumi.Provider(e.holders[name].(pulumi.ProviderResource)))
	}
	if added := opts; n.Transform && !n.is(Lookup, Func) {
		opts = []pulumi.ResourceOption{pulumi.Transformations([]pulumi.ResourceTransformation{
			func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
				return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: slices.Concat(args.Opts, added)}
			},
		})}
	}
	if n.Parent != "" {
		opts = append(opts, pulumi.Parent(e.holders[n.Parent]))
	}
	return opts
}

func (e *execution) declare(ctx *pulumi.Context, n Node) (err error) {
	var f fields
	switch opts := e.options(n); n.Kind {
	case Group:
		e.holders[n.Name], err = standin.NewGroup(ctx, n.Name, opts...)
		return err
	case Remote:
		var c remote
		err = ctx.RegisterRemoteComponentResource(remoteType, n.Name,
			pulumi.Map{"names": pulumi.ToStringArray(n.children()), "value": pulumi.Int(n.Value)}, &c, opts...)
		e.holders[n.Name], e.nodes[n.Name] = &c, fields{name: c.Result, resource: pulumi.NewResourceArray(&c)}
		return err
	case Provider:
		where := text(region)
		if from, ok := e.holders[n.From].(*standin.Thing); ok && e.program.node(n.From).Kind == Resource {
			where = from.Metadata.ApplyT(func(map[string]string) string { return region }).(pulumi.StringOutput)
		}
		e.holders[n.Name], err = standin.NewProvider(ctx, n.Name, where)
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
		ctx.Export(n.Name+key, e.note(n.Name+key, o))
	}
	return nil
}

// note returns o, and adds its value to those that the run knows.
func (e *execution) note(key string, o pulumi.StringOutput) pulumi.Output {
	return o.ApplyT(func(v string) string {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.known[key] = v
		return v
	})
}

func (e *execution) carry(ctx *pulumi.Context, via int, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
	if !e.style.ours() {
		via = 0
	}
	return carriers[via](ctx, in, suffix)
}

func (e *execution) resource(ctx *pulumi.Context, n Node, opts []pulumi.ResourceOption) (fields, error) {
	value := fmt.Sprintf("/%s:%d:%d", n.Name, n.Epoch, n.Value)
	args := standin.ThingArgs{Epoch: pulumi.String(fmt.Sprint(n.Epoch)), Value: pulumi.String(value)}
	if n.Fixed {
		args.Name = pulumi.String(n.Name)
		opts = append(opts, pulumi.DeleteBeforeReplace(true))
	}
	if n.Label > 0 {
		args.Labels = pulumi.StringMap{"team": pulumi.String(fmt.Sprint(n.Label))}
	}
	if from, ok := e.nodes[e.program.source(n).Name]; ok {
		args.Value, args.Token = e.carry(ctx, n.Via, from.value, value), e.carry(ctx, n.Via, from.token, "+")
	}
	if source := e.program.source(n); n.ByID && source.Kind == Read {
		args.Value = e.carry(ctx, n.Via, e.holders[source.Name].(*standin.Thing).ID().ToStringOutput(), value)
	}
	// A stock read whose ID is unknown has no URN, for which the engine refuses the whole preview.
	if n.Follows != "" && e.style.ours() {
		opts = append(opts, pulumi.DependsOn([]pulumi.Resource{e.holders[n.Follows]}))
	}
	if n.Secret {
		args.Token = pulumi.ToSecret(pulumi.String(fmt.Sprint(password, value, n.Token))).(pulumi.StringOutput)
	}
	// A secret that only Pulumi knows to be one, beside a part that a preview may not know.
	if n.Secret && n.From != "" {
		args.Labels = pulumi.StringMap{"team": pulumi.String(fmt.Sprint(n.Label)), "token": args.Token, "beside": args.Value}
	}
	t, err := standin.NewThing(ctx, n.Name, &args, opts...)
	if err != nil {
		return fields{}, err
	}
	e.holders[n.Name] = t
	return fieldsOf(t), nil
}
