package dialect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/rule"
)

func TestErrorsAreSorted(t *testing.T) {
	words := []string{"error-404", "app", "my default credentials", "no", "0", "result", "public", "404", "forbidden", "credentials"}
	for want, messages := range map[rule.Sighting][]string{
		rule.Missing: {
			"Search returned 0 results, please revise so only one is returned",
			`no secret found at "kv/app"`,
			`No certificate for domain "example.com" found in this Region`,
			"no matching EC2 VPC found",
			"reading SNS Topic (result): empty result",
			"reading SSO Permission Set: not found",
			"reading Route Table Association (rtbassoc-1): couldn't find resource",
			`pq: database "app" does not exist`,
			"googleapi: Error 404: The resource was not found, notFound",
			"NoSuchBucket: it is not there",
			`secret "my default credentials" not found`,
			"reading SSM Parameter (forbidden): couldn't find resource",
			"ParameterNotFound: Parameter credentials not found.",
		},
		rule.Unsure: {
			"operation error: https response error StatusCode: 503", "429 Too Many Requests",
			`https response error StatusCode: 0, RequestID: , request send failed, Post "http://127.0.0.1:1/": EOF`,
			"rpc error: code = Unavailable desc = the service is restarting",
			"read tcp 10.0.0.1:4000: connection reset by peer",
		},
		rule.Unseen: {
			"google: could not find default credentials",
			"failed to refresh cached credentials, no EC2 IMDS role found, http response error StatusCode: 404",
			"No valid credential sources found",
			"oauth2: cannot fetch token: 404 Not Found",
			`Get "https://storage.example.com/b": oauth2: "invalid_grant" "reauth related error"`,
			`Get "https://storage.example.com/b": impersonate: status code 403: PERMISSION_DENIED (or it may not exist)`,
			"AccessDeniedException: not authorized to perform kms:DescribeKey, or the resource does not exist in this Region",
			"the SSO session has expired or is invalid: token not found",
			"403 forbidden: the bucket does not exist, or is not yours",
			"dial tcp: lookup api.example.com: no such host",
			`rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:4000: connect: connection refused"`,
			`multiple things are called "error-404"`,
			"multiple things have the name 404",
			"invocation of app:index:getNotFoundPage returned an error: bad argument",
		},
	} {
		for _, message := range messages {
			assert.Equal(t, want, SortError(message, words), message)
		}
	}
}

// The file has what Terraform's AWS provider said of missing objects. TestAWSMisses, on the real provider, writes it.
func TestRealMissesAreMissesWhateverTheArguments(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(golden.Root(), "testdata", "messages", "aws-misses.txt"))
	require.NoError(t, err)
	messages := strings.Split(strings.TrimSpace(string(text)), "\n")
	require.GreaterOrEqual(t, len(messages), 25)
	for _, message := range messages {
		for _, word := range []string{"", "absent", "no", "0", "result", "find", "matching", "a"} {
			// One of the objects has the name "forbidden".
			assert.Equal(t, rule.Missing, SortError(message, []string{word, "forbidden"}), "%s, with %q", message, word)
		}
	}
}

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
