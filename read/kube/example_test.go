package kube_test

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
	"github.com/readafter/readafter/read/readtest"
)

const (
	serviceType = "kubernetes:core/v1:Service"
	jobType     = "kubernetes:batch/v1:Job"
)

func ExampleID() {
	_ = mocks.Run(func(ctx *pulumi.Context) { fmt.Println(show(kube.ID(newObject(ctx, serviceType, "prod", "api")))) })
	// Output: prod/api
}

func ExampleName() {
	_ = mocks.Run(func(ctx *pulumi.Context) { fmt.Println(show(kube.Name(newObject(ctx, serviceType, "prod", "api")))) })
	// Output: api
}

func ExampleNamespace() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		fmt.Println(show(kube.Namespace(newObject(ctx, serviceType, "prod", "api"))))
	})
	// Output: prod
}

func ExampleSibling() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		fmt.Println(show(kube.Sibling(newObject(ctx, serviceType, "prod", "api"), "%s-tls")))
	})
	// Output: prod/api-tls
}

func ExampleIn() {
	fmt.Println(show(kube.In(pulumi.String("prod"), pulumi.String("api"))))
	// Output: prod/api
}

func ExampleChild() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		chart := newManifests(ctx, "settings", "dashboards")
		child := kube.Child[*mocks.Resource](chart, "", "settings")
		fmt.Println(show(output.Bind(child, func(m *mocks.Resource) pulumi.StringOutput { return kube.ID(m) })))
	})
	// Output: apps/settings
}

func ExampleOwnedBy() {
	world := readtest.New(nil).Script("login", readtest.Objects(
		fields{"metadata": fields{"namespace": "db", "name": "app-x7k2"}, "data": fields{"password": "aGk="}}))
	_ = world.Up(func(ctx *pulumi.Context) error {
		db := newObject(ctx, "kubernetes:example.com/v1:Database", "db", "app")
		return program(kube.OwnedBy(db), kube.Ready())(ctx)
	})
	// Output: db/app-x7k2 hi admin
}

func ExampleSecretValueOr() {
	fmt.Println(show(pulumi.Unsecret(kube.SecretValueOr(pulumi.StringMap{}, "user", pulumi.String("admin")))))
	// Output: admin
}

func ExampleAddress() {
	balancer := fields{"type": "LoadBalancer", "clusterIP": "10.0.0.1"}
	world := readtest.New(nil).Script("live", readtest.Objects(
		fields{"spec": balancer},
		fields{"spec": balancer, "status": fields{"loadBalancer": fields{"ingress": []any{fields{"ip": "192.0.2.1"}}}}},
	))
	_ = world.Up(func(ctx *pulumi.Context) error {
		live, err := read.Get(ctx, mocks.Getter(serviceType), "live", pulumi.String("prod/api"), kube.Ready())
		fmt.Println(show(kube.Address(live)))
		return err
	})
	// Output: 192.0.2.1
}

// awaitJob reads a Job that runs on the first try, and has failed on the second.
func awaitJob(until pulumi.ResourceOption) error {
	failed := fields{"type": "Failed", "status": "True", "message": "out of tries"}
	return readtest.New(nil).Script("job", readtest.Objects(
		fields{"status": fields{"active": 1}},
		fields{"status": fields{"conditions": []any{failed}}},
	)).Up(func(ctx *pulumi.Context) error {
		_, err := read.Get(ctx, mocks.Getter(jobType), "job", pulumi.String("db/migrate"), until)
		return err
	})
}

func ExampleReady() {
	fmt.Println(awaitJob(kube.Ready()))
	// Output:
	// waiting for RPCs: read "job" (kubernetes:batch/v1:Job "db/migrate"): it has failed: Failed=True: out of tries
	//   fix that, and run the up again
}

func ExampleUntilAny() {
	fmt.Println(awaitJob(kube.UntilAny("condition=Complete", "condition=Failed")))
	// Output: <nil>
}

func ExampleWhen() {
	fmt.Println(awaitJob(kube.When(func(job *unstructured.Unstructured) error {
		if active, _, _ := unstructured.NestedInt64(job.Object, "status", "active"); active > 0 {
			return read.NotYet("it is running")
		}
		return nil
	})))
	// Output: <nil>
}

func ExampleFailIf() {
	world := readtest.New(nil)
	_ = world.Up(func(ctx *pulumi.Context) error {
		sealed := newObject(ctx, "kubernetes:bitnami.com/v1alpha1:SealedSecret", "prod", "sealed")
		_, err := read.Get(ctx, getSecret, "tls", pulumi.String("prod/tls"), kube.FailIf(sealed, "condition=Synced=False"))
		return err
	})
	fmt.Println(world.Edges("tls"))
	// Output: [sealed]
}

// It needs a cluster, so it is compiled only.
func ExampleFunc() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		ctx.Export("version", kube.Func(ctx, func(_ context.Context, config *rest.Config, _ string) (string, error) {
			version, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
			return fmt.Sprint(version), err
		}, "version", pulumi.String("")))
		return nil
	})
}

// newProvider stands for kubernetes.NewProvider, with ProviderArgs.Kubeconfig.
func newProvider(ctx *pulumi.Context, kubeconfig pulumi.StringPtrInput) error {
	return ctx.RegisterResource("pulumi:providers:kubernetes", "cluster", pulumi.Map{"kubeconfig": kubeconfig}, &pulumi.ProviderResourceState{})
}

func ExampleReachable() {
	world := readtest.New(nil).Script("reachable", readtest.Never())
	program := func(ctx *pulumi.Context) error {
		fmt.Println(show(kube.Reachable(ctx, "reachable", pulumi.String("/etc/kubeconfig"))))
		return nil
	}
	_ = world.Preview(program)
	fmt.Println(world.Deferred("reachable"))
	_ = readtest.New(nil).Up(program)
	// Output:
	// [unknown]
	// true
	// /etc/kubeconfig
}

func ExampleAmbient() {
	pulumi.Run(func(ctx *pulumi.Context) error { return newProvider(ctx, kube.Ambient()) })
}

func ExampleKubeconfig() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		kubeconfig, err := kube.Kubeconfig("~/.kube/production")
		if err != nil {
			return err
		}
		return newProvider(ctx, kubeconfig)
	})
}

func ExampleProducedBy() {
	issuing := func(status, reason, message string) map[string]any {
		return map[string]any{"status": map[string]any{"conditions": []any{
			map[string]any{"type": "Issuing", "status": status, "reason": reason, "message": message},
		}}}
	}
	world := readtest.New(nil).Script("cert", readtest.Objects(issuing("True", "", ""), issuing("False", "Failed", "the CA has expired")))
	fmt.Println(world.Up(func(ctx *pulumi.Context) error {
		cert := mocks.NewOfType(ctx, "kubernetes:cert-manager.io/v1:Certificate", "cert", nil)
		_, err := read.Get(ctx, mocks.Getter("kubernetes:core/v1:Secret"), "tls", kube.Sibling(cert, "%s-tls"), kube.ProducedBy(cert))
		return err
	}))
	// Output:
	// waiting for RPCs: read "tls" (kubernetes:core/v1:Secret "cert-auto-tls"): "cert" has failed: Issuing=False (Failed): the CA has expired
	//   fix that, and run the up again
}

type pod struct {
	Metadata struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Status struct {
		Phase string `json:"phase"`
	} `json:"status"`
}

func webPod(name, phase string) (p pod) {
	p.Metadata.Name, p.Metadata.Labels, p.Status.Phase = name, map[string]string{"app": "web"}, phase
	return p
}

func ExampleList() {
	world := readtest.New(nil).Script("pods", readtest.Results(
		[]pod{},
		[]pod{webPod("b", "Running"), webPod("a", "Pending")},
		[]pod{webPod("b", "Running"), webPod("a", "Running")},
	))
	err := world.Up(func(ctx *pulumi.Context) error {
		web := kube.Matching(pulumi.String("shop"), pulumi.String("app=web"))
		pods := kube.List[pod](ctx, "v1", "Pod", "pods", web, kube.Until("jsonpath={.status.phase}=Running"))
		output.Apply(pods, func(all []pod) (int, error) { return fmt.Println(all[0].Metadata.Name, all[1].Metadata.Name) })
		return nil
	})
	fmt.Println(err, world.Tries("pods"))
	// Output:
	// a b
	// <nil> 3
}

func ExampleAtLeast() {
	world := readtest.New(nil).Script("pods", readtest.Results([]pod{webPod("a", "Running")}))
	fmt.Println(world.Up(func(ctx *pulumi.Context) error {
		kube.List[pod](ctx, "v1", "Pod", "pods", kube.Matching(pulumi.String("shop"), pulumi.String("app=web")), kube.AtLeast(3))
		return nil
	}))
	// Output:
	// waiting for RPCs: read "pods" (kubernetes:core/v1:Pod): timed out after 10m0s waiting for it to exist
	//   last reason: there are 1 of 3
	//   check what makes it, or raise read.Wait
}
