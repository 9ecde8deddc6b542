package kube

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/output"
)

// Child finds the object of type R in a ConfigGroup, ConfigFile or Chart of any
// version. The output depends on that object. A miss fails it, and lists what is there.
//
// An empty namespace finds an object in "default" or with no namespace, or else
// the only one of that name. For a custom resource, make R pulumi.CustomResource.
func Child[R pulumi.Resource](group pulumi.Resource, namespace, name string) output.Output[R] {
	wanted := dialect.Object{Namespace: namespace, Name: name}
	if sdk.IsNil(group) {
		return output.Failed[R](fmt.Errorf("kube.Child %s: the group is nil: check what gave it", redact.Quote(wanted.ID())))
	}
	return sdk.Go[output.Output[R]]([]pulumi.Output{group.URN()}, func() (sdk.Value, error) {
		v, err := k8s.Child[R](group, wanted)
		if err != nil {
			err = fmt.Errorf("kube.Child %s of %s: %w", redact.Quote(wanted.ID()), redact.Quote(group.PulumiResourceName()), err)
		}
		return v, err
	})
}
