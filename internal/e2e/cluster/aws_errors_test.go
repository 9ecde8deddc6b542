package cluster

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// missing has, for each type, the arguments of a lookup that finds nothing. Some are words that the provider's errors have too.
var missing = map[aws.Type]object{
	"CloudformationStack": {"name": "absent"}, "CloudwatchEventBus": {"name": "absent"}, "CloudwatchLogGroup": {"name": "absent"},
	"DbInstance": {"dbInstanceIdentifier": "absent"}, "DbSubnetGroup": {"name": "absent"}, "DynamodbTable": {"name": "absent"},
	"EbsVolume": {"tags": object{"shard": "0"}}, "EcrRepository": {"name": "absent"}, "EcsCluster": {"clusterName": "absent"},
	"EfsFileSystem": {"creationToken": "absent"}, "Eip": {"tags": object{"public": "no"}}, "EksCluster": {"name": "absent"},
	"IamGroup": {"groupName": "absent"}, "IamInstanceProfile": {"name": "absent"}, "IamRole": {"name": "absent"}, "IamUser": {"userName": "absent"},
	"Instance": {"instanceTags": object{"shard": "0"}}, "InternetGateway": {"tags": object{"public": "no"}}, "KeyPair": {"keyName": "absent"},
	"KinesisStream": {"name": "absent"}, "KmsAlias": {"name": "alias/absent"}, "LaunchTemplate": {"name": "absent"},
	"Lb": {"tags": object{"shard": "0"}}, "LbTargetGroup": {"name": "absent"}, "NatGateway": {"tags": object{"public": "no"}},
	"Route53Zone": {"name": "absent.example.com"}, "RouteTable": {"tags": object{"public": "no"}}, "S3Bucket": {"bucket": "absent"},
	"SecretsmanagerSecret": {"name": "credentials"}, "SecurityGroup": {"name": "absent"}, "SfnStateMachine": {"name": "absent"},
	"SnsTopic": {"name": "result"}, "SsmParameter": {"name": "forbidden"}, "Subnet": {"tags": object{"public": "no"}}, "Vpc": {"tags": object{"public": "no"}},

	// Each of these words its miss in a way of its own.
	"Alb": {"name": "absent"}, "Apigatewayv2Api": {"apiId": "absent"}, "IamServerCertificate": {"name": "absent"},
	"LambdaFunction": {"functionName": "absent"}, "LambdaLayerVersion": {"layerName": "absent"}, "OpensearchDomain": {"domainName": "absent"},
	"S3BucketPolicy": {"bucket": "absent"}, "S3Object": {"bucket": "absent", "key": "absent"}, "SecretsmanagerSecretVersion": {"secretId": "absent"},
	"SesDomainIdentity": {"domain": "absent"}, "SqsQueue": {"name": "absent"}, "SsmDocument": {"name": "absent"},
	"Wafv2WebAcl": {"name": "absent", "scope": "REGIONAL"},
}

func exportFound[R any](ctx *pulumi.Context, name string, found output.Output[*R]) {
	ctx.Export(name, output.Apply(found, func(r *R) (bool, error) { return r != nil, nil }))
}

// missingIDs has, for each type, the ID of a resource that does not exist. Their importers look for the object, and report a miss by an error.
var missingIDs = map[aws.Type]string{
	"RouteTableAssociation": "subnet-00000000/rtb-00000000", "DefaultRouteTable": "vpc-00000000", "IamAccessKey": "AKIAABSENT",
}

var (
	// frame is what the engine and the bridge put around the provider's text. The submatch is the function.
	frame     = regexp.MustCompile(`^.*invocation of (\S+) returned an error: (.*?):?$`)
	requestID = regexp.MustCompile(`(RequestID|HostID): [^,]*`)
)

func TestAWSMisses(t *testing.T) {
	w := onAWS(t, nil)
	var recorded sync.Map
	found := w.up(inline(func(ctx *pulumi.Context) {
		for of, args := range missing {
			note := read.RetryIf(func(err error) bool {
				given, _ := redact.Words(args)
				slices.Sort(given)
				text := requestID.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "$1: 1")
				recorded.Store(of, frame.ReplaceAllString(text, "miss | recorded | $1 | "+strings.Join(given, ",")+" | $2"))
				return false
			})
			exportFound(ctx, string(of), read.TryLookup[object](ctx, of.Lookup, string(of), pulumi.ToMap(args), note))
		}
		for of, id := range missingIDs {
			exportFound(ctx, "find"+string(of), read.Find(ctx, of.Get, "find"+string(of), str(id)))
		}
	})).Outputs()
	require.Len(t, found, len(missing)+len(missingIDs))
	assert.NotContains(t, slices.Collect(maps.Values(found)), true)

	// The texts belong to the provider's version, so they are recorded for the tests of package absence, and not compared.
	if golden.Updating() {
		text := "# TestAWSMisses writes this file.\nfrom hashicorp/terraform-provider-aws internal/service, version 6, run on an emulator\n"
		for _, of := range slices.Sorted(maps.Keys(missing)) {
			line, _ := recorded.Load(of)
			text += fmt.Sprintln(line)
		}
		writeFile(t, filepath.Join(golden.Root(), "testdata", "errors", "aws.recorded.txt"), []byte(text))
	}
}

// A proxy's 404 has the status of a miss, and none of the service's words.
func TestA404ThatIsNotAWSsOwn(t *testing.T) {
	var astray atomic.Bool
	w := onAWS(t, func(rw http.ResponseWriter, r *http.Request) bool {
		if !astray.Load() || r.Header.Get("X-Amz-Target") != "AmazonSSM.GetParameter" {
			return false
		}
		rw.WriteHeader(http.StatusNotFound)
		return true
	})
	w.putParameter("there", "v")
	id := str(w.name("there"))
	keep := inline(func(ctx *pulumi.Context) {
		read.Keep(ctx, parameter.Get, "kept", id, func(r *aws.Resource) pulumi.StringOutput { return r.Arn })
	})
	w.up(keep)
	astray.Store(true)
	for _, program := range []cli.Program{
		keep,
		inline(func(ctx *pulumi.Context) { read.Find(ctx, parameter.Get, "found", id) }),
		inline(func(ctx *pulumi.Context) { read.Gone(ctx, parameter.Get, "gone", id) }),
		inline(func(ctx *pulumi.Context) {
			read.TryLookup[object](ctx, parameter.Lookup, "optional", pulumi.Map{"name": id})
		}),
	} {
		w.fails(w.tryUp(program), "StatusCode: 404", "this sounds like a miss")
	}
}

func TestAWSFaults(t *testing.T) {
	var drops, denials atomic.Int64
	w := onAWS(t, func(rw http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.Header.Get("X-Amz-Target") != "AmazonSSM.GetParameter":
			return false
		case drops.Add(-1) >= 0:
			panic(http.ErrAbortHandler)
		case denials.Load() == 0:
			return false
		}
		rw.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(rw, `{"__type":"AccessDeniedException","message":"you may not get it, or it does not exist"}`)
		return true
	})
	w.putParameter("there", "v")
	args := pulumi.Map{"name": str(w.name("there"))}
	drops.Store(8)
	w.up(inline(func(ctx *pulumi.Context) {
		must(read.Get(ctx, parameter.Get, "got", str(w.name("there")), read.Wait(time.Minute)))
		read.Lookup(ctx, parameter.Lookup, "looked", args, read.Wait(time.Minute))
	}))
	assert.Negative(t, drops.Load())

	optional := inline(func(ctx *pulumi.Context) { read.TryLookup[object](ctx, parameter.Lookup, "optional", args) })
	denials.Store(1)
	w.fails(w.tryUp(optional), "AccessDeniedException")
	drops.Store(1000)
	w.fails(w.tryUp(optional), "cannot tell whether the object exists")
}

// Assumption: an existence check sends no state, so the bridge runs the importer for it.
func TestAWaitForWhatOnlyAReadWithStateCanFind(t *testing.T) {
	w := onAWS(t, nil)
	const attachment = aws.Type("IamRolePolicyAttachment")
	r := w.up(inline(func(ctx *pulumi.Context) {
		role := must(aws.Type("IamRole").New(ctx, "role", pulumi.Map{"name": str(w.name("role")), "assumeRolePolicy": str(trustPolicy)}))
		policy := must(aws.Type("IamPolicy").New(ctx, "policy", pulumi.Map{
			"name": str(w.name("policy")), "policy": str(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:ListBucket","Resource":"*"}]}`),
		}))
		on := deps.On(must(attachment.New(ctx, "attached", pulumi.Map{"role": role.Name, "policyArn": policy.Arn})))
		get := read.WithState(attachment.Get, pulumi.Map{"iamRolePolicyAttachmentId": str("attached-1"), "role": role.Name, "policyArn": policy.Arn})
		ctx.Export("role", output.Field[string](must(read.Get(ctx, get, "got", str("attached-1"), on, read.Wait(time.Hour))), "role"))
		exportFound(ctx, "found", read.Find(ctx, get, "found", str("attached-1"), on))
	}))
	assert.Equal(t, object{"role": w.name("role"), "found": true}, r.Outputs())
}

// route53Waits starts an up in which ten reads wait for records, and counts its requests to Route 53.
func route53Waits(t testing.TB) (up cli.Command, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	w := newAWSWorld(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/hostedzone") {
			requests.Add(1)
		}
		return false
	})
	up = w.waiting(inline(func(ctx *pulumi.Context) {
		zone := must(aws.Type("Route53Zone").New(ctx, "zone", pulumi.Map{"name": str(w.ns + ".example.com")}))
		for i := range 10 {
			id := pulumi.Sprintf("%s_host%d.%s.example.com_A", zone.ID(), i, w.ns)
			must(read.Get(ctx, aws.Type("Route53Record").Get, fmt.Sprint("record", i), id, read.Wait(time.Hour)))
		}
	}))
	return up, requests
}

func BenchmarkCrowdOnRoute53(b *testing.B) {
	const settle, window = 3 * time.Second, 15 * time.Second
	for b.Loop() {
		up, requests := route53Waits(b)
		time.Sleep(settle)
		requests.Store(0)
		time.Sleep(window)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(requests.Load())/window.Seconds(), "requests/s")
		// A CLI that is killed leaves the bridge running.
		require.NoError(b, up.Process.Signal(os.Interrupt))
		require.False(b, up.Wait().Hung)
	}
}

func BenchmarkPreviewOf50OnAWS(b *testing.B) {
	const n = 50
	side := func(b *testing.B, name string, get func(*pulumi.Context, string, pulumi.String)) bench.Side {
		var calls atomic.Int64
		w := newAWSWorld(b, func(http.ResponseWriter, *http.Request) bool { return calls.Add(1) < 0 })
		for i := range n {
			w.putParameter(fmt.Sprint(i), "v")
		}
		program := inline(func(ctx *pulumi.Context) {
			for i := range n {
				get(ctx, fmt.Sprint("read", i), str(w.name(fmt.Sprint(i))))
			}
		})
		w.up(program)
		return bench.Of(name, func() {
			calls.Store(0)
			w.preview(program)
			b.ReportMetric(float64(calls.Load()), name+"-calls")
		})
	}
	for form, get := range map[string]func(*pulumi.Context, string, pulumi.String){
		"Get":  func(ctx *pulumi.Context, name string, id pulumi.String) { must(read.Get(ctx, parameter.Get, name, id)) },
		"Find": func(ctx *pulumi.Context, name string, id pulumi.String) { read.Find(ctx, parameter.Get, name, id) },
		"Wait": func(ctx *pulumi.Context, name string, id pulumi.String) {
			must(read.Get(ctx, parameter.Get, name, id, read.Wait(time.Minute)))
		},
	} {
		b.Run(form, func(b *testing.B) {
			bench.Compare(b, side(b, form, get), side(b, "stock", func(ctx *pulumi.Context, name string, id pulumi.String) {
				must(parameter.Get(ctx, name, pulumi.ID(id), nil))
			}))
		})
	}
}
