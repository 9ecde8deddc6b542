package k8s

import (
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/helm"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

func isRelease(r pulumi.Resource) bool { return sdk.TypeOf(r) == dialect.HelmRelease }

// objectsOfRelease returns those of a release's manifest. In a preview that is the manifest which is installed now.
func (l live) objectsOfRelease(ctx context.Context, r pulumi.Resource) (all []managed, err error) {
	urn, err := sdk.URN(ctx, r)
	if err != nil {
		return nil, err
	}
	outputs, err := run.Of(l.target.Pulumi).Ledger.InstalledRelease(urn)
	if err != nil {
		return nil, err
	}
	if !outputs.HasValue("resourceNames") && !outputs.HasValue("status") {
		return nil, errors.New("its objects are not known: check that it has not failed, or been left out")
	}
	from := live{l.target, engine.Use{Token: dialect.HelmRelease, Plugin: ofKubernetes, URN: urn}}
	for _, at := range helm.Objects(outputs) {
		all = append(all, managed{at: at, from: from, isMember: true, expires: func(ctx context.Context) (bool, error) {
			return from.expiresInRelease(ctx, outputs, at)
		}})
	}
	return all, nil
}

// expiresInRelease looks a Job up in Helm's record, because the outputs of a release have only its name.
func (l live) expiresInRelease(ctx context.Context, release resource.PropertyMap, job dialect.Object) (bool, error) {
	c, err := connectionOf(l.target, l.use)
	if err != nil {
		return false, err
	}
	namespace, name, number := helm.RevisionOf(release)
	revision, err := c.HelmRevision(ctx, namespace, name, number)
	if err != nil || revision == nil {
		return false, err
	}
	return slices.ContainsFunc(revision.Objects, func(o dialect.HelmObject) bool {
		fields := resource.NewPropertyMapFromMap(o.Fields)
		return fields["kind"].V == job.Kind && value.Part(fields, value.Path{"metadata", "name"}).V == job.Name && hasTimeToLive(fields)
	}), nil
}

// hasTimeToLive reports whether Kubernetes removes a Job once it has finished.
func hasTimeToLive(job resource.PropertyMap) bool {
	return !value.Part(job, value.Path{"spec", "ttlSecondsAfterFinished"}).IsNull()
}
