package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

func TestEveryWayOfMissing(t *testing.T) {
	for name, miss := range map[string]standin.Miss{"nothing": standin.Nothing, "empty": standin.Empty, "zero": standin.Zero} {
		t.Run(name, func(t *testing.T) {
			providers.Run(t, func(t *testing.T, explicit bool, fault providers.Fault) providers.Subject {
				w := newWorld(t)
				w.cloud.Miss, w.cloud.GuessesIDs = miss, miss == standin.Zero
				return w.subject(explicit, fault)
			})
		})
	}
}

func (w *world) subject(explicit bool, fault providers.Fault) providers.Subject {
	region := map[bool]string{true: "eu"}[explicit]
	w.cloud.BeforeRead = func(string) error {
		return map[providers.Fault]error{providers.Denied: errors.New("forbidden"), providers.Unreachable: errors.New("connection refused")}[fault]
	}
	result := func(r *inproc.Result) providers.Result {
		require.NoError(w.t, r.Broken)
		known := map[string]any{}
		for name, v := range r.Outputs().All {
			if v.IsString() {
				known[name] = v.AsString()
			}
		}
		return providers.Result{Failed: r.Err != nil, Text: r.Log(), Outputs: known, Changes: len(r.Summary())}
	}
	return providers.Subject{
		MissesBlindly: w.cloud.Miss == standin.Zero,
		Provider: func(ctx *pulumi.Context) pulumi.ResourceOption {
			if !explicit {
				return pulumi.Composite()
			}
			return pulumi.Provider(must(standin.NewProvider(ctx, region, str(region))))
		},
		New: func(ctx *pulumi.Context, name, value string, on pulumi.ResourceOption) pulumi.StringOutput {
			return thing(ctx, name, str(value), on).Name
		},
		Reader:  providers.ReaderOf(standin.GetThing, func(t *standin.Thing) pulumi.StringOutput { return t.Value }),
		ID:      func(name string) string { return name },
		Put:     func(name, value string) { w.cloud.Put(standin.Object{Region: region, Name: name, Value: value}) },
		Remove:  func(name string) { w.cloud.Remove(standin.Object{Region: region, Name: name}) },
		Preview: func(b func(*pulumi.Context)) providers.Result { return result(w.Preview(body(b).run)) },
		Up: func(b func(*pulumi.Context), waiting func()) providers.Result {
			if waiting != nil {
				var reads atomic.Int32
				w.cloud.BeforeRead = func(string) error {
					if reads.Add(1) == 3 {
						waiting()
					}
					return nil
				}
			}
			return result(w.Up(body(b).run))
		},
	}
}

func TestLookThatIsSentLessThanTheRead(t *testing.T) {
	getter := read.WithState(standin.GetThing, &standin.ThingState{Value: str("key")})
	find := func(id string) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("value", valueOr(read.Find(ctx, getter, "found", str(id)), "absent"))
		}
	}
	for _, miss := range []standin.Miss{standin.Nothing, standin.Empty} {
		w := newWorld(t)
		w.cloud.Miss, w.cloud.NeedsState = miss, true
		w.cloud.Put(standin.Object{Name: "there", Value: "v"})
		assert.Equal(t, "v", text(t, w.up(find("there")).Output("value")))
		w.up(func(ctx *pulumi.Context) {
			must(read.Get(ctx, getter, "live", str("there"), read.Wait(50*time.Millisecond)))
		})
		if miss == standin.Empty {
			assert.Equal(t, "absent", text(t, w.up(find("never")).Output("value")))
		} else {
			w.bothFail(find("never"), "does not exist")
		}
	}
}

func TestUpstreamWithAnIDInItsPreview(t *testing.T) {
	program := func(name string, opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			id := must(standin.NewThing(ctx, name, &args{Name: str("api"), Value: str("v")}, opts...)).Name
			ctx.Export("got", get(ctx, "got", id).Value)
			ctx.Export("found", valueOr(read.Find(ctx, standin.GetThing, "found", id), "absent"))
			ctx.Export("looked", read.Lookup(ctx, standin.LookupThingOutput, "looked", standin.LookupArgs{Name: id}))
			ctx.Export("settled", read.Settled(ctx, id))
		}
	}
	w := newWorld(t)
	w.cloud.GuessesIDs = true
	r := w.preview(program("api"))
	for _, name := range []string{"got", "found", "looked", "settled"} {
		assert.True(t, r.Output(name).IsComputed(), name)
	}
	assert.Regexp(t, `read "got" .* is deferred`, r.Log())
	assert.Equal(t, "v", text(t, w.up(program("api")).Output("found")))
	w.clean(program("api"))
	w.clean(program("renamed", pulumi.Aliases([]pulumi.Alias{{Name: str("api")}})))
}

func TestFindWarnsOfWhatHasGone(t *testing.T) {
	program := func(ctx *pulumi.Context) { read.Find(ctx, standin.GetThing, "old", str("there")) }
	w := newWorld(t)
	there := w.cloud.Put(standin.Object{Name: "there"})
	w.up(program)
	w.cloud.Remove(there)
	assert.Contains(t, w.preview(program).Log(), "the last up found the object, and now it is gone")
	assert.Contains(t, w.up(program).Log(), "the last up found the object, and now it is gone")
	w.clean(program)
}

func adding(opts ...pulumi.ResourceOption) pulumi.ResourceTransformation {
	return func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: slices.Concat(args.Opts, opts)}
	}
}

func TestOptionsThatATransformationAdds(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		eu := pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu"))))
		api := thing(ctx, "api", str("made"), eu)
		require.NoError(t, ctx.RegisterStackTransformation(adding(eu, deps.On(api))))
		ctx.Export("there", valueOr(read.Find(ctx, standin.GetThing, "there", str("there")), "absent"))
		ctx.Export("made", valueOr(read.Find(ctx, standin.GetThing, "made", str("api-x")), "absent"))
		ctx.Export("waited", get(ctx, "waited", str("there"), read.Wait(time.Second)).Value)
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "in eu"})
	assert.True(t, w.preview(program).Output("made").IsComputed())
	r := w.up(program)
	assert.Equal(t, []string{"in eu", "made", "in eu"}, []string{text(t, r.Output("there")), text(t, r.Output("made")), text(t, r.Output("waited"))})
	w.clean(program)
}

func TestLookupUsesTheProviderThatItIsGiven(t *testing.T) {
	for name, option := range map[string]func(*pulumi.Context, *standin.Provider) pulumi.ResourceOption{
		"Providers": func(_ *pulumi.Context, p *standin.Provider) pulumi.ResourceOption { return pulumi.Providers(p) },
		"Parent": func(ctx *pulumi.Context, p *standin.Provider) pulumi.ResourceOption {
			return pulumi.Parent(must(standin.NewGroup(ctx, "group", pulumi.Providers(p))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(ctx *pulumi.Context) {
				late := must(standin.NewProvider(ctx, "late", thing(ctx, "cluster", nil).ID().ToStringOutput()))
				ctx.Export("value", read.Lookup(ctx, standin.LookupThingOutput, "index", standin.LookupArgs{Name: str("there")},
					option(ctx, late)).MapIndex(str("value")))
			}
			w := newWorld(t)
			w.cloud.Put(standin.Object{Region: "cluster-x", Name: "there", Value: "right"})
			w.cloud.Put(standin.Object{Name: "there", Value: "decoy"})
			assert.Contains(t, w.preview(program).Log(), "the configuration of its provider is not known yet")
			assert.Equal(t, "right", text(t, w.up(program).Output("value")))
			w.clean(program)
		})
	}
}

func TestInvokeTransformDoesNotBlindUs(t *testing.T) {
	for name, change := range map[string]func(*pulumi.InvokeTransformResult, pulumi.ProviderResource){
		"provider": func(r *pulumi.InvokeTransformResult, p pulumi.ProviderResource) { r.Opts.Provider = p },
		"arguments": func(r *pulumi.InvokeTransformResult, _ pulumi.ProviderResource) {
			for key, v := range r.Args {
				r.Args[key] = pulumi.Sprintf("%v-changed", v)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(ctx *pulumi.Context) {
				eu := must(standin.NewProvider(ctx, "eu", str("eu")))
				require.NoError(t, ctx.RegisterInvokeTransform(func(_ context.Context, args *pulumi.InvokeTransformArgs) *pulumi.InvokeTransformResult {
					result := &pulumi.InvokeTransformResult{Args: args.Args, Opts: args.Opts}
					change(result, eu)
					return result
				}))
				group := must(standin.NewGroup(ctx, "group"))
				thing(ctx, "child", str("v"), pulumi.Parent(group))
				ctx.Export("value", valueOr(read.Find(ctx, standin.GetThing, "live", str("child-x"), deps.On(group)), "absent"))
			}
			w := newWorld(t)
			assert.True(t, w.preview(program).Output("value").IsComputed())
			assert.Equal(t, "v", text(t, w.up(program).Output("value")))
			assert.Equal(t, []string{"child"}, w.Edges("live"))
			w.clean(program)
		})
	}
}
