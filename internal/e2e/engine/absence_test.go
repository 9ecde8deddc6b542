package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// replaying is a world with a provider for each package that the errors come from, which answers with those errors.
func replaying(t *testing.T, all ...golden.ProviderError) *world {
	provider := func() (plugin.Provider, error) {
		return &deploytest.Provider{
			InvokeF: func(_ context.Context, req plugin.InvokeRequest) (plugin.InvokeResponse, error) {
				return plugin.InvokeResponse{}, errors.New(all[len(req.Args.Get("index").AsString())].Text)
			},
			ReadF: func(_ context.Context, req plugin.ReadRequest) (plugin.ReadResponse, error) {
				i := slices.IndexFunc(all, func(e golden.ProviderError) bool {
					return e.Token == string(req.URN.Type()) && e.Given[0] == string(req.ID)
				})
				return plugin.ReadResponse{}, errors.New(all[i].Text)
			},
		}, nil
	}
	var loaders []*deploytest.ProviderLoader
	for _, e := range all {
		loaders = append(loaders, deploytest.NewProviderLoader(tokens.Type(e.Token).Package(), semver.Version{Major: 1}, provider, deploytest.WithGrpc))
	}
	return newWorld(t, loaders...)
}

// askingFor exports, for each error, whether the TryLookup or the Find that gets it gives nil.
func askingFor(all ...golden.ProviderError) body {
	return func(ctx *pulumi.Context) {
		for i, e := range all {
			name := fmt.Sprint("read", i)
			if !e.IsOfLookup() {
				getter := func(ctx *pulumi.Context, name string, id pulumi.IDInput, state *args, opts ...pulumi.ResourceOption) (*standin.Thing, error) {
					var t standin.Thing
					return &t, ctx.ReadResource(e.Token, name, id, state, &t, opts...)
				}
				ctx.Export(name, isNil(read.Find(ctx, getter, name, str(e.Given[0]))))
				continue
			}
			lookup := func(ctx *pulumi.Context, given []string, _ ...pulumi.InvokeOption) pulumi.StringMapOutput {
				sent := map[string]any{"given": given, "index": strings.Repeat("i", i)}
				return ctx.InvokeOutput(e.Token, sent, pulumi.StringMapOutput{}, pulumi.InvokeOutputOptions{}).(pulumi.StringMapOutput)
			}
			ctx.Export(name, isNil(read.TryLookup[result](ctx, lookup, name, e.Given)))
		}
	}
}

func isNil[R any](found output.Output[*R]) output.Output[bool] {
	return output.Apply(found, func(r *R) (bool, error) { return r == nil, nil })
}

// Assumption: the engine names the function before the error of a lookup, and the ID before that of an existence check.
func TestEveryCollectedMissGivesNil(t *testing.T) {
	misses := slices.DeleteFunc(golden.ProviderErrors(t), func(e golden.ProviderError) bool { return e.Label != "miss" })
	r := replaying(t, misses...).up(askingFor(misses...))
	for i, e := range misses {
		assert.True(t, r.Output(fmt.Sprint("read", i)).AsBool(), e.Text)
	}
}

func TestTryLookupFailsOnWhatOnlySoundsLikeAMiss(t *testing.T) {
	for _, row := range []struct{ token, text, advice string }{
		{"vault:kv/getSecretV2:getSecretV2", `no token found in "/run/vault/token"`, ""},
		{"cloudflare:index/getZone:getZone", "failed to find exactly one result: 2 found", ""},
		{"gcp:compute/getNetwork:getNetwork", "projects/shop not found", "name it in read.AbsentIf"},
		{"github:index/getRepository:getRepository", "repository db not found", "name it in read.AbsentIf"},
	} {
		e := golden.ProviderError{Token: row.token, Given: []string{"shop", "db"}, Text: row.text}
		log := replaying(t, e).bothFail(askingFor(e), row.text, row.advice).Log()
		assert.Equal(t, row.advice != "", strings.Contains(log, "AbsentIf"), log)
	}
}

func TestNoErrorOfAReadMakesAnObjectAbsent(t *testing.T) {
	value := func(t *standin.Thing) pulumi.StringOutput { return t.Value }
	for name, program := range map[string]body{
		"Find": func(ctx *pulumi.Context) { read.Find(ctx, standin.GetThing, "db", str("db")) },
		"Gone": func(ctx *pulumi.Context) {
			read.Gone(ctx, standin.GetThing, "db", str("db"), read.Wait(100*time.Millisecond))
		},
		"Keep": func(ctx *pulumi.Context) { read.Keep(ctx, standin.GetThing, "db", str("db"), value) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.cloud.Put(standin.Object{Name: "db", Value: "old"})
			if name == "Keep" {
				w.up(program)
			}
			for failure, advice := range map[string]string{
				`Status=400 Code="NoRegisteredProviderFound" Message="No registered resource provider found for location"`: "",
				"Status=404 Message=<html>Not Found</html>":                                                                "",
				"the project was not found": "does not show that the object is missing",
			} {
				w.cloud.BeforeRead = func(string) error { return errors.New(failure) }
				w.fails(w.Up(program.run), failure, advice)
			}
		})
	}
}

// failingTwice has the first two reads of each object fail.
func (w *world) failingTwice(first, second string) {
	w.cloud.BeforeRead = func(name string) error {
		if n := w.cloud.Reads(name); n <= 2 {
			return errors.New([]string{first, second}[n-1])
		}
		return nil
	}
}

func TestAWaitOutlastsWhatSoundsLikeAMissAndWhatRetryIfAdds(t *testing.T) {
	w := newWorld(t)
	w.failingTwice("it is not found", "busy")
	w.cloud.Put(standin.Object{Name: "a", Value: "v"})
	w.cloud.Put(standin.Object{Name: "b", Value: "v"})
	isBusy := read.RetryIf(func(err error) bool { return strings.Contains(err.Error(), "busy") })
	r := w.up(func(ctx *pulumi.Context) {
		ctx.Export("got", get(ctx, "got", str("a"), isBusy, read.Wait(time.Minute)).Value)
		looked := read.Lookup(ctx, standin.LookupThingOutput, "looked", standin.LookupArgs{Name: str("b")}, isBusy, read.Wait(time.Minute))
		ctx.Export("looked", looked.MapIndex(str("value")))
	})
	assert.Equal(t, []string{"v", "v"}, []string{text(t, r.Output("got")), text(t, r.Output("looked"))})
}

func TestAbsentIfIsForLookups(t *testing.T) {
	w := newWorld(t)
	w.bothFail(func(ctx *pulumi.Context) {
		read.Find(ctx, standin.GetThing, "db", str("db"), read.AbsentIf(standin.IsMiss))
	},
		"read.AbsentIf: it is for the errors of a Lookup or a TryLookup")
	w.bothFail(func(ctx *pulumi.Context) { tryLookup(ctx, "db", read.AbsentIf(nil)) }, "read.AbsentIf")
}

func TestSeveralResultsBehindAnUpstreamAreExplained(t *testing.T) {
	w := newWorld(t)
	w.cloud.BeforeRead = func(string) error { return errors.New("multiple things matched") }
	r := w.fails(w.Up(body(func(ctx *pulumi.Context) {
		read.Lookup(ctx, standin.LookupThingOutput, "issued", standin.LookupArgs{Name: str("site")}, deps.On(thing(ctx, "cert", nil)), read.Wait(time.Hour))
	}).run), "multiple things matched", `it follows "cert" (standin:index:Thing): what a replacement leaves behind matches too`)
	assert.NotContains(t, r.Log(), "timed out")
}
