package kube_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
	"github.com/readafter/readafter/read/readtest"
)

// Secret stands for the generated type.
type Secret struct {
	pulumi.CustomResourceState
	Metadata pulumi.MapOutput       `pulumi:"metadata"`
	Data     pulumi.StringMapOutput `pulumi:"data"`
}

func getSecret(ctx *pulumi.Context, name string, id pulumi.IDInput, _ *struct{}, opts ...pulumi.ResourceOption) (*Secret, error) {
	var s Secret
	return &s, ctx.ReadResource(secretType, name, id, nil, &s, opts...)
}

type fields = map[string]any

// program prints the password, once the option lets the read go ahead.
func program(id pulumi.Input, until pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		login, err := read.Get(ctx, getSecret, "login", id, until)
		pulumi.All(kube.ID(login), kube.SecretValue(login.Data, "password"), kube.SecretValueOr(login.Data, "user", pulumi.String("admin"))).
			ApplyT(func(all []any) (int, error) { return fmt.Println(all...) })
		return err
	}
}

func ExampleUntil() {
	world := readtest.New(nil).Script("login", readtest.Objects(
		nil,
		map[string]any{"stringData": map[string]any{"password": ""}},
		map[string]any{"stringData": map[string]any{"password": "opensesame"}},
	))
	fmt.Println(world.Up(program(pulumi.String("db/app"), kube.Until("jsonpath={.data.password}"))), world.Tries("login"))
	// Output:
	// db/app opensesame admin
	// <nil> 3
}

func ExampleMatching() {
	world := readtest.New(nil).Script("login", readtest.Objects(
		fields{"metadata": fields{"namespace": "db", "name": "other"}},
		fields{"metadata": fields{"namespace": "db", "name": "app-x7k2", "labels": fields{"app": "db"}}, "data": fields{"password": "aGk="}},
	))
	fmt.Println(world.Up(program(kube.Matching(pulumi.String("db"), pulumi.String("app=db")), kube.Ready())))
	// Output:
	// db/app-x7k2 hi admin
	// <nil>
}

func ExampleHealthOf() {
	fmt.Println(kube.HealthOf(&unstructured.Unstructured{Object: fields{
		"apiVersion": "example.com/v1", "kind": "Database", "status": fields{"phase": "Provisioning"},
	}}))
	// Output: {Progressing its phase is Provisioning}
}

func TestConditionsRunOnScriptedObjects(t *testing.T) {
	world := readtest.New(nil).Script("login", readtest.Objects(fields{"stringData": fields{"password": "opensesame"}}))
	for want, until := range map[string]pulumi.ResourceOption{
		`{.data.pasword} is not set; .data has "password"`: kube.Until("jsonpath={.data.pasword}"),
		"no condition A; it has nothing, and":              kube.UntilAny("condition=A", "condition=B"),
		"too short":                                        kube.When(func(*unstructured.Unstructured) error { return read.NotYet("too short") }),
		"panic":                                            kube.When(func(obj *unstructured.Unstructured) error { panic(obj.Object) }),
		"function is nil":                                  kube.When(nil),
	} {
		err := world.Up(program(pulumi.String("db/app"), until))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "opensesame")
	}
}

func TestSelectorsThatCannotServe(t *testing.T) {
	for want, id := range map[string]pulumi.Input{
		"is malformed":        kube.Matching(output.To[pulumi.StringOutput](output.Unknown[string]()), pulumi.String("a in b")),
		"match everything":    kube.Matching(nil, pulumi.String(" ")),
		"the input is nil":    kube.Matching(nil, nil),
		"no namespace can":    kube.Matching(pulumi.String("a/b"), pulumi.String("a")),
		"the ID is secret":    kube.Matching(nil, pulumi.ToSecret(pulumi.String("a in b")).(pulumi.StringOutput)),
		"the owner is nil":    kube.OwnedBy(nil),
		"no value of its own": pulumi.Sprintf("%s", kube.Matching(nil, pulumi.String("a"))),
	} {
		assert.ErrorContains(t, readtest.New(nil).Preview(program(id, read.Wait(time.Minute))), want)
	}
}

func TestNilMocksNameAnObject(t *testing.T) {
	assert.NoError(t, readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		var s Secret
		err := ctx.RegisterResource(secretType, "db", pulumi.Map{"metadata": pulumi.Map{"namespace": pulumi.String("ns")}}, &s)
		id, _ := output.From[string](kube.In(kube.Namespace(&s), kube.Name(&s))).Await(t.Context())
		assert.Equal(t, "ns/db-auto", id.Value)
		return err
	}))
}

func TestFuncReachesNoClusterUnderMocks(t *testing.T) {
	world := readtest.New(nil)
	body := func(ctx *pulumi.Context) error {
		kube.Func(ctx, func(ctx context.Context, config *rest.Config, _ string) (any, error) {
			return dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Version: "v1", Resource: "nodes"}).List(ctx, metav1.ListOptions{})
		}, "nodes", pulumi.String(""))
		return nil
	}
	assert.ErrorContains(t, world.Up(body), "there is no cluster under mocks")

	require.NoError(t, world.Script("nodes", readtest.Never()).Preview(body))
	assert.True(t, world.Deferred("nodes"))
	assert.PanicsWithError(t, `readtest: no read is named "nods"; the latest run had "nodes"`, func() { world.Deferred("nods") })
}
