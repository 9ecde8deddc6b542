// Command provider serves the component endpoints:index:Endpoint over gRPC. Build it
// as pulumi-resource-endpoints, on PATH.
//
// An Endpoint reads the Service that its input serviceId names, and publishes that
// Service's address in a ConfigMap. The read follows whatever the caller built the ID from.
package main

import (
	"fmt"
	"log"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"

	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
)

const endpointType = "endpoints:index:Endpoint"

type endpointArgs struct {
	ServiceID pulumi.StringInput `pulumi:"serviceId"`
}

type endpoint struct {
	pulumi.ResourceState
	URL pulumi.StringOutput `pulumi:"url"`
}

func construct(ctx *pulumi.Context, token, name string, inputs provider.ConstructInputs, opts pulumi.ResourceOption,
) (*provider.ConstructResult, error) {
	if token != endpointType {
		return nil, fmt.Errorf("there is no component %s; there is %s", token, endpointType)
	}
	var args endpointArgs
	if err := inputs.CopyTo(&args); err != nil {
		return nil, err
	}
	e := &endpoint{}
	if err := ctx.RegisterComponentResource(token, name, e, opts); err != nil {
		return nil, err
	}
	// The read gets the component's own options, and so stands beside it. As its child, it would
	// be stored with a parent that does not exist whenever --target leaves a new Endpoint out.
	svc, err := read.Get(ctx, corev1.GetService, name+"-service", args.ServiceID, opts)
	if err != nil {
		return nil, err
	}
	e.URL = ref.Expand("http://$(ref.svc.spec.clusterIP):$(ref.svc.spec.ports[0].port)", ref.Scope{"svc": svc})
	_, err = corev1.NewConfigMap(ctx, name+"-url", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"url": e.URL}}, pulumi.Parent(e))
	if err != nil {
		return nil, err
	}
	return provider.NewConstructResult(e)
}

func main() {
	if err := provider.ComponentMain("endpoints", "1.0.0", nil, construct); err != nil {
		log.Fatal(err)
	}
}
