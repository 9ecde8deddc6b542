package dialect

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
)

func TestWhatHasFoundNothing(t *testing.T) {
	type subnets struct {
		ID     string            `pulumi:"id"`
		IDs    []string          `pulumi:"ids"`
		Tags   map[string]string `pulumi:"tags"`
		Name   *string           `pulumi:"name"`
		Sorted bool              `pulumi:"sorted"`
	}
	args, tags := struct{ Tags pulumi.StringMapInput }{pulumi.StringMap{}}, map[string]string{"tier": "private"}
	assert.True(t, FoundNothing(subnets{ID: "us-east-1", Tags: tags, Sorted: true}, args))
	assert.True(t, FoundNothing(map[string]any{"id": "us-east-1", "ids": []any{}, "tags": tags, "timeouts": nil}, args))
	assert.False(t, FoundNothing(subnets{IDs: []string{"subnet-1"}, Tags: tags}, args))
	assert.False(t, FoundNothing(subnets{Name: new("a group with no members")}, args))
	assert.False(t, FoundNothing(map[string]any{"id": "name", "value": ""}, args))
}

func TestTheTypeOfAnObject(t *testing.T) {
	type custom struct {
		pulumi.CustomResourceState
		APIVersion pulumi.StringOutput `pulumi:"apiVersion"`
		Kind       pulumi.StringOutput `pulumi:"kind"`
		Metadata   pulumi.MapOutput    `pulumi:"metadata"`
	}
	const certificate = "kubernetes:cert-manager.io/v1:Certificate"
	state := pulumi.Map{"apiVersion": pulumi.String("cert-manager.io/v1"), "kind": pulumi.StringPtr("Certificate")}
	assert.Equal(t, certificate, TypeOf("certs:cert-manager.io/v1:Certificate", &custom{}, nil))
	assert.Equal(t, certificate, TypeOf("certs:index:Cert", &custom{}, state))
	assert.False(t, IsObject(HelmRelease))
	for _, token := range []string{"kubernetes:example.com/v1:ConfigPatch", "azure-native:storage/v20230101:Account", "aws:s3/bucket:Bucket"} {
		assert.Equal(t, token, TypeOf(token, &custom{}, nil))
	}
}
