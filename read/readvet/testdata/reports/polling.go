package reports

import (
	"context"
	"os/exec"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
	"github.com/readafter/readafter/read/readvet/testdata/remote"
)

func polls(ctx context.Context, client dynamic.ResourceInterface, names []string) {
	for {
		if _, err := client.Get(ctx, "web", metav1.GetOptions{}); err == nil { // want "client-go Get is in a retry loop.*use read.Get with kube.Ready or kube.Until"
			break
		}
		time.Sleep(time.Second)
	}
	wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := client.List(ctx, metav1.ListOptions{}) // want "use kube.List"
		return err == nil, nil
	})
	for range time.NewTicker(time.Second).C {
		if exists(ctx, client) {
			break
		}
	}
	for _, name := range names {
		client.Get(ctx, name, metav1.GetOptions{})
		time.Sleep(time.Second)
	}
	client.Get(ctx, "web", metav1.GetOptions{})
}

func exists(ctx context.Context, client dynamic.ResourceInterface) bool {
	_, err := client.Get(ctx, "web", metav1.GetOptions{}) // want "retry loop"
	return err == nil
}

func commands(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.NewCommand(ctx, "a", &cloud.CommandArgs{ // want `runs kubectl wait.*use read.Get with kube.Until\("condition=Ready"\)$`
		Create: pulumi.Sprintf("kubectl -n %s wait --for=condition=Ready certificate/web", site.Name),
	})
	script := "set -e\nkubectl wait pod -l app=web \\\n  --for=jsonpath='{.status.phase}'=Running"
	cloud.NewCommand(ctx, "b", &cloud.CommandArgs{Create: pulumi.String(script)})                              // want `use kube.List with kube.Until\("jsonpath={.status.phase}=Running"\)$`
	cloud.NewCommand(ctx, "c", &cloud.CommandArgs{Create: pulumi.String("kubectl rollout status deploy/web")}) // want "use read.Get with kube.Ready$"
	exec.Command("kubectl", "wait", "--for", "delete", "namespace/old")                                        // want "use read.Gone$"
	cloud.NewCommand(ctx, "d", &cloud.CommandArgs{
		Create: pulumi.String("kubectl apply -f wait.yaml --wait; kubectl -n a get job wait"),
		Delete: pulumi.String("kubectl wait --for=delete namespace/old"),
	})
}

func onAnotherHost(ctx *pulumi.Context) {
	remote.NewCommand(ctx, "a", &remote.CommandArgs{
		Create: pulumi.String("k3s-install\nkubectl wait --for=condition=Ready node --all\ncat /etc/rancher/k3s/k3s.yaml"),
	})
	exec.Command("ssh", "node", "kubectl wait --for=condition=Ready node --all")
}

func pagesAndConflicts(ctx context.Context, client dynamic.ResourceInterface) {
	var options metav1.ListOptions
	for {
		list, _ := client.List(ctx, options)
		if list.GetContinue() == "" {
			break
		}
		options.Continue = list.GetContinue()
	}
	for {
		object, _ := client.Get(ctx, "web", metav1.GetOptions{})
		if _, err := client.Update(ctx, object, metav1.UpdateOptions{}); err == nil {
			break
		}
		time.Sleep(time.Second)
	}
}

func guardedClient(ctx *pulumi.Context, client dynamic.ResourceInterface) {
	if !ctx.DryRun() {
		client.Get(ctx.Context(), "web", metav1.GetOptions{}) // want "this client-go Get depends on ctx.DryRun"
	}
}

func guardedChange(ctx *pulumi.Context, client dynamic.ResourceInterface) {
	if !ctx.DryRun() {
		object, _ := client.Get(ctx.Context(), "web", metav1.GetOptions{})
		client.Update(ctx.Context(), object, metav1.UpdateOptions{})
	}
}
