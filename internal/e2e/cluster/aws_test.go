package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/postgres"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// A run of the AWS provider takes seconds to start, so each test here puts many cases into one program.

const parameter = aws.Type("SsmParameter")

// awsWorld is a world whose default AWS provider reaches the emulator.
type awsWorld struct {
	*world
	endpoint string
}

// onAWS is as parallel. fault is as for aws.Server.Endpoint.
func onAWS(t *testing.T, fault func(http.ResponseWriter, *http.Request) bool) *awsWorld {
	t.Parallel()
	return newAWSWorld(t, fault)
}

func newAWSWorld(t testing.TB, fault func(http.ResponseWriter, *http.Request) bool) *awsWorld {
	endpoint := emulator(t).Endpoint(fault)
	t.Cleanup(endpoint.Close)
	w := &awsWorld{newWorld(t, defaults(false, "aws", aws.Settings())), endpoint.URL}
	w.Env = append(w.Env, aws.Env(endpoint.URL)...)
	return w
}

// name makes one that no other test uses.
func (w *awsWorld) name(name string) string { return w.ns + "-" + name }

// request calls a service behind Pulumi's back, and returns the reply.
func (w *awsWorld) request(service string, header http.Header, body []byte) string {
	request := must(http.NewRequestWithContext(context.WithoutCancel(w.t.Context()), http.MethodPost, w.endpoint, bytes.NewReader(body)))
	request.Header = header
	header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20000101/"+aws.Region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	reply, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	defer func() { _ = reply.Body.Close() }()
	text := string(must(io.ReadAll(reply.Body)))
	require.Equal(w.t, http.StatusOK, reply.StatusCode, text)
	return text
}

// call is request for a service that takes JSON.
func (w *awsWorld) call(service, target string, args object) string {
	return w.request(service, http.Header{"X-Amz-Target": {target}, "Content-Type": {"application/x-amz-json-1.1"}}, must(json.Marshal(args)))
}

// query is request for a service that takes a form. It returns the text of one element of the reply.
func (w *awsWorld) query(service, form, element string) string {
	reply := w.request(service, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, []byte(form))
	return regexp.MustCompile("<" + element + ">(.*?)<").FindStringSubmatch(reply)[1]
}

func (w *awsWorld) ssm(action string, args object) { w.call("ssm", "AmazonSSM."+action, args) }

func (w *awsWorld) putParameter(name, value string) {
	w.ssm("PutParameter", object{"Name": w.name(name), "Type": "String", "Value": value, "Overwrite": true})
}

func (w *awsWorld) removeParameter(name string) {
	w.ssm("DeleteParameter", object{"Name": w.name(name)})
}

func plainValue(p *aws.Resource) pulumi.StringOutput {
	return pulumi.Unsecret(p.Value).(pulumi.StringOutput)
}

func TestAWSThroughAStacksLife(t *testing.T) {
	w := onAWS(t, nil)
	w.putParameter("brief", "kept")
	reader := providers.ReaderOf(parameter.Get, plainValue)
	program := func(value string) cli.Program {
		return cli.Inline(read.Tracked(func(ctx *pulumi.Context) error {
			explicit := pulumi.Provider(must(aws.NewProvider(ctx, "explicit", aws.Settings())))
			made := must(parameter.New(ctx, "made", pulumi.Map{"name": str(w.name("made")), "type": str("String"), "value": str(value)}))
			ctx.Export("got", reader.Get(ctx, made.Name))
			ctx.Export("looked", pulumi.Unsecret(read.Lookup(ctx, parameter.Lookup, "looked", pulumi.Map{"name": made.Name}, explicit).MapIndex(str("value"))))
			ctx.Export("found", reader.Find(ctx, str(w.name("never")), explicit))
			ctx.Export("kept", reader.Keep(ctx, str(w.name("brief"))))
			ctx.Export("late", plainValue(must(read.Get(ctx, parameter.Get, "late", str(w.name("late")), read.Wait(time.Minute)))))
			return nil
		}))
	}
	want := object{"got": cli.Unknown, "looked": cli.Unknown, "found": "absent", "kept": "kept", "late": cli.Unknown}
	assert.Equal(t, want, w.preview(program("one")).Outputs())

	up := w.startUp(program("one"))
	w.sees(`-late"): waiting, `)
	w.putParameter("late", "here")
	want["got"], want["looked"], want["late"] = "one", "one", "here"
	assert.Equal(t, want, w.ok(up.Wait()).Outputs())

	w.removeParameter("brief")
	want["got"], want["looked"] = "two", "two"
	assert.Equal(t, want, w.up(program("two"), "--refresh").Outputs())
	w.clean(program("two"))
	w.destroy()
}

func TestNoTerraformProviderOutlivesItsCommand(t *testing.T) {
	w := parallel(t, defaults(false, "postgresql", postgresSettings(t)))
	var pids []string
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
		role := must(read.Get(ctx, postgres.GetRole, "role", str("absent")))
		_, err := output.From[string](role.Name).Await(ctx.Context())
		assert.Error(t, err)
		pids = strings.Fields(string(must(os.ReadFile(filepath.Join(w.Dir, cli.Leftovers)))))
	})))
	require.NotEmpty(t, pids)
	for _, pid := range pids {
		w.eventually("the provider ended", func() bool { return must(os.FindProcess(must(strconv.Atoi(pid)))).Signal(syscall.Signal(0)) != nil })
	}
}
