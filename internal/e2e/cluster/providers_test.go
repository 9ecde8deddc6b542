package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/postgres"
	"github.com/readafter/readafter/internal/e2e/process"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// subject has the parts that are the same on any provider.
func (w *world) subject(explicit bool, option func(*pulumi.Context) pulumi.ResourceOption) providers.Subject {
	result := func(r *cli.Result) providers.Result {
		require.False(w.t, r.Hung, r.Text)
		known := object{}
		for name, v := range r.Outputs() {
			if v != cli.Unknown {
				known[name] = v
			}
		}
		return providers.Result{Failed: r.Err != nil, Text: r.Text, Outputs: known, Changes: len(r.Summary())}
	}
	if !explicit {
		option = func(*pulumi.Context) pulumi.ResourceOption { return pulumi.Composite() }
	}
	return providers.Subject{
		Provider: option,
		Preview:  func(body func(*pulumi.Context)) providers.Result { return result(w.tryPreview(inline(body))) },
		Up: func(body func(*pulumi.Context), waiting func()) providers.Result {
			if waiting == nil {
				return result(w.tryUp(inline(body)))
			}
			up := w.waiting(inline(body))
			waiting()
			return result(up.Wait())
		},
	}
}

// defaults are the stack's settings for a package's default provider, which a test of an explicit one must not reach.
func defaults(explicit bool, pkg string, settings map[string]string) map[string]string {
	if explicit {
		return map[string]string{"pulumi:disable-default-providers": `["` + pkg + `"]`}
	}
	config := map[string]string{}
	for key, v := range settings {
		config[pkg+":"+key] = v
	}
	return config
}

// closedPort is a loopback port on which nothing listens.
func closedPort() string { return must(process.FreePorts(1))[0] }

func TestKubernetesProvider(t *testing.T) {
	t.Parallel()
	providers.Run(t, func(t *testing.T, explicit bool, fault providers.Fault) providers.Subject {
		w := parallel(t, defaults(explicit, "kubernetes", nil))
		config := w.as(map[bool]string{true: kubernetes.Tenant, false: kubernetes.Admin}[fault == providers.Denied])
		if fault == providers.Unreachable {
			config.Clusters[kubernetes.Name].Server = "https://127.0.0.1:" + closedPort()
		}
		w.use(config)
		s := w.subject(explicit, func(ctx *pulumi.Context) pulumi.ResourceOption {
			return newProvider(ctx, "cluster", k8s.ProviderArgs{Kubeconfig: str(w.kubeconfig)})
		})
		s.New = func(ctx *pulumi.Context, name, value string, on pulumi.ResourceOption) pulumi.StringOutput {
			return kube.ID(newConfigMap(ctx, name, str(value), on))
		}
		s.Reader, s.Put = providers.ReaderOf(corev1.GetConfigMap, valueOf), w.put
		s.ID = func(name string) string { return string(w.id(name)) }
		s.Remove = func(name string) { require.NoError(t, w.remove(configMaps, name)) }
		return s
	})
}

func postgresSettings(t testing.TB) map[string]string {
	return map[string]string{
		"host": "127.0.0.1", "port": database(t).Port, "username": postgres.Admin, "password": database(t).Password, "sslmode": "disable",
	}
}

func TestTerraformBridge(t *testing.T) {
	t.Parallel()
	providers.Run(t, func(t *testing.T, explicit bool, fault providers.Fault) providers.Subject {
		settings := postgresSettings(t)
		switch fault {
		case providers.Denied:
			settings["password"] = "wrong"
		case providers.Unreachable:
			settings["port"] = closedPort()
		}
		w := parallel(t, defaults(explicit, "postgresql", settings))
		s := w.subject(explicit, func(ctx *pulumi.Context) pulumi.ResourceOption {
			return pulumi.Provider(must(postgres.NewProvider(ctx, "db", settings)))
		})
		s.ID = func(name string) string { return w.ns + "-" + name }
		s.New = func(ctx *pulumi.Context, name, value string, on pulumi.ResourceOption) pulumi.StringOutput {
			return must(postgres.NewRole(ctx, name, pulumi.Map{"name": str(s.ID(name)), "connectionLimit": pulumi.Int(must(strconv.Atoi(value)))}, on)).Name
		}
		s.Reader = providers.ReaderOf(postgres.GetRole, func(r *postgres.Role) pulumi.StringOutput { return pulumi.Sprintf("%v", r.ConnectionLimit.Elem()) })
		s.Put = func(name, value string) {
			require.NoError(t, database(t).Exec(fmt.Sprintf("CREATE ROLE %q CONNECTION LIMIT %s", s.ID(name), value)))
		}
		s.Remove = func(name string) { require.NoError(t, database(t).Exec(fmt.Sprintf("DROP ROLE %q", s.ID(name)))) }
		return s
	})
}

// The control: this is why a read's outputs are checked.
// Assumption: the bridge answers a miss with an ID and no outputs, and infer with a zero state.
func TestStockGetterOfTheBridgeSucceedsOnAMiss(t *testing.T) {
	w := parallel(t, defaults(false, "postgresql", postgresSettings(t)))
	assert.Equal(t, object{"name": ""}, w.up(inline(func(ctx *pulumi.Context) {
		ctx.Export("name", must(postgres.GetRole(ctx, "role", pulumi.ID("absent"), nil)).Name)
	})).Outputs())
}

func TestLookupWaitsOnABridgedDataSource(t *testing.T) {
	w := parallel(t, defaults(false, "postgresql", postgresSettings(t)))
	program := inline(func(ctx *pulumi.Context) {
		ctx.Export("schemas", read.Lookup(ctx, postgres.GetSchemasOutput, "schemas", postgres.SchemasArgs{Database: str(w.ns)},
			read.Wait(2*time.Minute)).MapIndex(str("schemas")))
	})
	assert.Contains(t, w.preview(program).Text, "the up will wait for it")
	up := w.waiting(program)
	require.NoError(t, database(t).Exec(fmt.Sprintf("CREATE DATABASE %q", w.ns)))
	assert.Equal(t, []any{"public"}, w.ok(up.Wait()).Outputs()["schemas"])
	w.clean(program)
}

// note is the one resource of the providers notes and files.
type note struct {
	pulumi.CustomResourceState
	Name  pulumi.StringOutput `pulumi:"name"`
	Value pulumi.StringOutput `pulumi:"value"`
}

// Assumption: the bridge answers a miss with an ID and no outputs, and infer with a zero state.
func TestInferProvider(t *testing.T) { testProviderOfFiles(t, "notes", "notes:index:Note", true) }

// Assumption: a statically bridged provider has its raw state in a plan too.
func TestStaticallyBridgedProvider(t *testing.T) {
	testProviderOfFiles(t, "files", "files:index:File", false)
}

// testProviderOfFiles runs the table on a provider whose objects are the files of a folder.
func testProviderOfFiles(t *testing.T, pkg, noteType string, missesBlindly bool) {
	need(t, "pulumi-resource-"+pkg)
	t.Parallel()
	getNote := func(ctx *pulumi.Context, name string, id pulumi.IDInput, state pulumi.Map, opts ...pulumi.ResourceOption) (*note, error) {
		var n note
		return &n, ctx.ReadResource(noteType, name, id, state, &n, opts...)
	}
	providers.Run(t, func(t *testing.T, explicit bool, fault providers.Fault) providers.Subject {
		folder := t.TempDir()
		switch fault {
		case providers.Denied:
			require.NoError(t, os.Mkdir(filepath.Join(folder, "any"), 0o700)) // Even root cannot read that as a file.
		case providers.Unreachable:
			folder = filepath.Join(folder, "unmounted")
		}
		w := parallel(t, defaults(explicit, pkg, map[string]string{"folder": folder}))
		s := w.subject(explicit, func(ctx *pulumi.Context) pulumi.ResourceOption {
			var p pulumi.ProviderResourceState
			return pulumi.Provider(must(&p, ctx.RegisterResource("pulumi:providers:"+pkg, pkg, pulumi.Map{"folder": str(folder)}, &p)))
		})
		s.MissesBlindly, s.ID = missesBlindly, func(name string) string { return name }
		s.New = func(ctx *pulumi.Context, name, value string, on pulumi.ResourceOption) pulumi.StringOutput {
			var n note
			return must(&n, ctx.RegisterResource(noteType, name, pulumi.Map{"name": str(name), "value": str(value)}, &n, on)).Name
		}
		s.Reader = providers.ReaderOf(getNote, func(n *note) pulumi.StringOutput { return n.Value })
		s.Put = func(name, value string) {
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(value), 0o600))
		}
		s.Remove = func(name string) { require.NoError(t, os.Remove(filepath.Join(folder, name))) }
		return s
	})
}
