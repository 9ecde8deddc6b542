package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Address is kube.Address.
func Address(r pulumi.Resource) (flags sdk.Value, err error) {
	flags = sdk.Known(nil)
	part := func(key string) health.Fields {
		v, absent := value.At(context.Background(), r, value.Path{key})
		if absent != nil {
			return nil
		}
		flags.Absorb(v)
		fields, _ := value.Decode[map[string]any](v)
		return fields
	}
	if _, _, err = Locate(r); err != nil {
		return flags, err
	}
	if _, bare := sdk.BareURN(r); bare {
		return flags, errors.New("its group does not give its outputs: read it with read.Get and kube.Ready, and pass that")
	}
	var address string
	switch kind := strings.TrimSuffix(tokens.Type(sdk.TypeOf(r)).Name().String(), "Patch"); kind {
	case "Service":
		if spec := part("spec"); spec.Text("type") != "LoadBalancer" {
			if address = cmp.Or(spec.Text("externalName"), spec.Text("clusterIP")); address == "None" {
				return flags, errors.New("it is a headless Service, which has none: use its name")
			}
			break
		}
		fallthrough
	case "Ingress":
		address = health.BalancerAddress(part("status"))
	case "Gateway":
		for _, a := range part("status").List("addresses") {
			address = cmp.Or(address, a.Text("value"))
		}
	default:
		return flags, fmt.Errorf("it is a %s: pass a Service, an Ingress or a Gateway", kind)
	}
	// The dry run of a creation makes up a cluster IP.
	uncreated, err := sdk.IsUncreated(context.Background(), r)
	if err != nil {
		return flags, err
	}
	flags.V, flags.Known = address, flags.Known && !uncreated
	if flags.Known && address == "" {
		return flags, errors.New("it has no address yet: read it with read.Get and kube.Ready, and pass that")
	}
	flags.Deps = append(flags.Deps, dependencies(r)...)
	return flags, nil
}
