package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

// These tests are about the account, project or region in which a stored value counts.

// placeWorld is a stack with a provider of the package pkg, which has one object until it is told that that is gone.
type placeWorld struct {
	*world
	pkg  string
	gone atomic.Bool
	// self answers the provider's functions, by token.
	self func(function string) (map[string]string, error)
}

func newPlaceWorld(t *testing.T, pkg string) *placeWorld {
	w := &placeWorld{pkg: pkg, self: func(string) (map[string]string, error) { return nil, errors.New("no such function") }}
	w.world = newWorld(t, deploytest.NewProviderLoader(tokens.Package(pkg), semver.Version{Major: 1}, func() (plugin.Provider, error) {
		return &deploytest.Provider{ReadF: w.read, InvokeF: w.invoke}, nil
	}))
	return w
}

func (w *placeWorld) read(_ context.Context, req plugin.ReadRequest) (plugin.ReadResponse, error) {
	if w.gone.Load() {
		return plugin.ReadResponse{}, nil
	}
	state := property.NewMap(map[string]property.Value{"token": property.New(secret).WithSecret(true)})
	return plugin.ReadResponse{ReadResult: plugin.ReadResult{ID: req.ID, Inputs: &req.Inputs, Outputs: &state}}, nil
}

func (w *placeWorld) invoke(_ context.Context, req plugin.InvokeRequest) (plugin.InvokeResponse, error) {
	texts, err := w.self(string(req.Tok))
	result := map[string]property.Value{}
	for key, text := range texts {
		result[key] = property.New(text)
	}
	return plugin.InvokeResponse{Properties: property.NewMap(result)}, err
}

func (w *placeWorld) set(key, text string) {
	w.Config[config.MustMakeKey(w.pkg, key)] = config.NewValue(text)
}

func (w *placeWorld) program(opts ...pulumi.ResourceOption) body {
	getter := func(ctx *pulumi.Context, name string, id pulumi.IDInput, _ *args, opts ...pulumi.ResourceOption) (*standin.Thing, error) {
		var t standin.Thing
		return &t, ctx.ReadResource(w.pkg+":core/v1:Secret", name, id, nil, &t, opts...)
	}
	return func(ctx *pulumi.Context) {
		token := read.Keep(ctx, getter, "first", str("ns/first"), tokenOf, opts...)
		must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
	}
}

func (w *placeWorld) deployAndLose() {
	w.t.Helper()
	w.up(w.program())
	w.gone.Store(true)
}

func TestKeepGoesByWhoACloudsProviderSaysThatItIs(t *testing.T) {
	// A field of a function's result, and the variable from which the stand-in takes it.
	type answer struct{ function, field, variable, part string }
	for pkg, answers := range map[string][]answer{
		"aws": {
			{"aws:index/getCallerIdentity:getCallerIdentity", "accountId", "ACCOUNT_OF_THE_SESSION", "account"},
			{"aws:index/getRegion:getRegion", "name", "REGION_OF_THE_PROFILE", "region"},
		},
		"aws-native": {
			{"aws-native:index:getAccountId", "accountId", "ACCOUNT_OF_THE_SESSION", "account"},
			{"aws-native:index:getRegion", "region", "AWS_REGION", "region"},
		},
		"gcp":          {{"gcp:organizations/getClientConfig:getClientConfig", "project", "CLOUDSDK_CORE_PROJECT", "project"}},
		"azure-native": {{"azure-native:authorization:getClientConfig", "subscriptionId", "SUBSCRIPTION_OF_THE_LOGIN", "subscription"}},
	} {
		t.Run(pkg, func(t *testing.T) {
			w := newPlaceWorld(t, pkg)
			w.self = func(function string) (map[string]string, error) {
				for _, a := range answers {
					if a.function == function {
						return map[string]string{a.field: "is" + os.Getenv(a.variable)}, nil
					}
				}
				return nil, errors.New("no such function")
			}
			for _, a := range answers {
				t.Setenv(a.variable, "first")
			}
			w.deployAndLose()
			for _, a := range answers {
				w.set("accessToken", "new with "+a.part)
				w.set("profile", "new with "+a.part)
				w.stillGives(w.program())
				t.Setenv(a.variable, "second")
				w.staysVoid(w.program(), "the provider now leads to another "+a.part)
				t.Setenv(a.variable, "first")
			}
			w.stillGives(w.program())
		})
	}
}

func TestKeepIsRefusedIfNothingShowsACloudsAccount(t *testing.T) {
	w := newPlaceWorld(t, "azure-native")
	w.bothFail(w.program(), "must know which account the provider leads to", "no such function")
	w.set("subscriptionId", "1")
	w.deployAndLose()
	w.stillGives(w.program())
	w.set("subscriptionId", "2")
	w.staysVoid(w.program(), `the provider's setting "subscriptionId" has changed`)
}

func TestKeepGoesByTheSettingsAndVariablesOfAnyOtherProvider(t *testing.T) {
	w := newPlaceWorld(t, "my-cloud")
	commands := 0
	// As Pulumi ESC does, this gives every command a new token.
	withNewToken := func() body {
		commands++
		w.set("accessToken", fmt.Sprint("token", commands))
		t.Setenv("MY_CLOUD_LOG_LEVEL", fmt.Sprint(commands))
		return w.program()
	}
	withNewToken()
	w.deployAndLose()
	w.confirm(w.fails(w.Up(withNewToken().run), `"accessToken" has changed, and no other names the account`))
	w.up(withNewToken())
	w.fails(w.Up(withNewToken().run), void)

	w.set("project", "shop")
	w.confirm(w.fails(w.Up(withNewToken().run), `"project" has changed`))
	w.up(withNewToken())
	t.Setenv("READAFTER_STILL_COUNTS", "")
	w.up(withNewToken())
	assert.Equal(t, secret, w.consumed())

	t.Setenv("MY_CLOUD_ZONE", "b")
	w.staysVoid(withNewToken(), `the environment variable "MY_CLOUD_ZONE" has changed`)
}

func TestKeepWaitsOutAFaultWhileItAsksForThePlace(t *testing.T) {
	w := newPlaceWorld(t, "gcp")
	var faults atomic.Int32
	w.self = func(string) (map[string]string, error) {
		if faults.Add(-1) >= 0 {
			return nil, errors.New("googleapi: Error 503: Service Unavailable")
		}
		return map[string]string{"project": "shop"}, nil
	}
	program := w.program(read.RetryIf(func(error) bool { return true }), read.Wait(time.Minute))
	for _, gone := range []bool{false, true} {
		w.gone.Store(gone)
		faults.Store(1000)
		assert.Contains(t, w.Preview(program.run).Log(), "503")
		faults.Store(2)
		w.up(program)
		assert.Equal(t, secret, w.consumed())
	}
}

func TestKeepOnKubernetesIsRefusedWithoutTheImport(t *testing.T) {
	// Other tests here import read/kube, which sets this.
	connect := dialect.Connect
	dialect.Connect = nil
	t.Cleanup(func() { dialect.Connect = connect })

	w := newPlaceWorld(t, "kubernetes")
	w.bothFail(w.program(), `add import _ "github.com/readafter/readafter/read/kube"`)
}
