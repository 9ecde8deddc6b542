package kube_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

const secretType = "kubernetes:core/v1:Secret"

// show is the value of in, or its error.
func show(in pulumi.Input) string {
	r, err := output.From[string](in).Await(context.Background())
	if err != nil {
		return err.Error()
	}
	return r.String()
}

func TestIDAndSibling(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		object := func(metadata pulumi.Map) pulumi.Resource {
			return mocks.NewOfType(ctx, secretType, "r", pulumi.Map{"metadata": metadata})
		}
		name := pulumi.String("db")
		db := object(pulumi.Map{"name": name, "namespace": pulumi.String("prod"), "annotations": output.Secret("hush")})
		release := mocks.NewOfType(ctx, "kubernetes:helm.sh/v3:Release", "release", pulumi.Map{"name": name, "namespace": pulumi.String("helm")})
		assert.Equal(t, "prod/db", show(kube.ID(db)))
		assert.Equal(t, "prod/db-app-db", show(kube.Sibling(db, "%s-app-%s")))
		assert.Equal(t, "helm/db-postgresql", show(kube.Sibling(release, "%s-postgresql")))
		assert.Equal(t, "db", show(kube.ID(object(pulumi.Map{"name": name}))))
		assert.Equal(t, "prod/100%d-app", show(kube.Sibling(object(pulumi.Map{"name": pulumi.String("100%d"), "namespace": pulumi.String("prod")}), "%s-app")))
		assert.Equal(t, "[secret]", show(kube.ID(object(pulumi.Map{"name": output.Secret("db")}))))
		assert.Contains(t, show(kube.Sibling(db, "%d-app")), "is not a name")
		assert.Contains(t, show(kube.ID(mocks.New(ctx, "bucket", nil))), `kube.ID of "bucket": there is no "metadata"`)
		assert.Contains(t, show(kube.ID(nil)), "the resource is nil")
	}))
}

func ExampleSecretValue() {
	data := pulumi.StringMap{"password": pulumi.String("aHVudGVyMg=="), "user": pulumi.String("not base64")}
	fmt.Println(show(kube.SecretValue(data, "password")))
	fmt.Println(show(pulumi.Unsecret(kube.SecretValue(data, "password"))))
	fmt.Println(show(kube.SecretValue(data, "user")))
	fmt.Println(show(kube.SecretValue(data, "pasword")))
	// Output:
	// [secret]
	// hunter2
	// kube.SecretValue: the value of "user" is not base64: pass a Secret's Data, not its StringData
	// kube.SecretValue: the Secret has no key "pasword"; it has "password", "user"
	//   if a controller adds the key later, wait for it with kube.Until
}

func TestMisusedOptionsFailEvenUnderMocks(t *testing.T) {
	for want, c := range map[string]struct {
		token  string
		option pulumi.ResourceOption
	}{
		"there is no expression":      {secretType, kube.Until()},
		"is malformed":                {secretType, kube.Until("Ready")},
		"cannot be read":              {secretType, kube.Until("delete")},
		"not a Kubernetes API object": {"aws:s3:Bucket", kube.Until("create")},
		"the producer is nil":         {secretType, kube.FailIf(nil, "delete")},
		"always holds":                {secretType, kube.FailIf(nil, "create")},
	} {
		assert.ErrorContains(t, mocks.Run(func(ctx *pulumi.Context) {
			_, _ = read.Get(ctx, mocks.Getter(c.token), "live", pulumi.String("id"), c.option)
		}), want)
	}
}
