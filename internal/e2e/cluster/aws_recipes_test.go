package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
)

func (w *awsWorld) putVPC() string {
	return w.query("ec2", "Action=CreateVpc&Version=2016-11-15&CidrBlock=10.0.0.0/16", "vpcId")
}

// putSubnet makes the nth subnet of a VPC, with the tag that is named after the world.
func (w *awsWorld) putSubnet(vpc string, n int) string {
	return w.query("ec2", fmt.Sprintf("Action=CreateSubnet&Version=2016-11-15&VpcId=%s&CidrBlock=10.0.%d.0/24&AvailabilityZone=%s%c"+
		"&TagSpecification.1.ResourceType=subnet&TagSpecification.1.Tag.1.Key=%s&TagSpecification.1.Tag.1.Value=no", vpc, n, aws.Region, 'a'+n, w.ns), "subnetId")
}

// The emulator issues a certificate only after a minute, and fails none. So the proxy writes the status into its replies.
func certificateStatus(t testing.TB, status *atomic.Pointer[string]) func(http.ResponseWriter, *http.Request) bool {
	return func(rw http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.Header.Get("X-Amz-Target"), "DescribeCertificate") {
			return false
		}
		reply := httptest.NewRecorder()
		emulator(t).Forward(reply, r)
		rw.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		_, _ = rw.Write(regexp.MustCompile(`"Status": ?"\w+"`).ReplaceAll(reply.Body.Bytes(), []byte(`"Status": "`+*status.Load()+`"`)))
		return true
	}
}

func newACMCertificate(ctx *pulumi.Context, names ...string) *aws.Resource {
	return must(aws.Type("AcmCertificate").New(ctx, "certificate", pulumi.Map{
		"domainName": str(names[0]), "subjectAlternativeNames": pulumi.ToStringArray(names), "validationMethod": str("DNS"), "tags": manual.CertificateTags(names),
	}))
}

func TestACertificateGainsAName(t *testing.T) {
	var status atomic.Pointer[string]
	status.Store(new("ISSUED"))
	w := onAWS(t, certificateStatus(t, &status))
	domain := w.ns + ".example.com"
	program := func(byDomain bool, names ...string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			certificate := newACMCertificate(ctx, names...)
			ctx.Export("made", certificate.Arn)
			if byDomain {
				read.Lookup(ctx, aws.LookupAcmCertificateOutput, "issued", aws.LookupAcmCertificateOutputArgs{
					Domain: certificate.DomainName, Statuses: pulumi.ToStringArray([]string{"PENDING_VALIDATION", "ISSUED"}),
				})
				return
			}
			ctx.Export("found", manual.IssuedCertificate(ctx, certificate).
				ApplyT(func(c aws.LookupAcmCertificateResult) string { return c.Arn }))
		})
	}
	old := w.up(program(false, domain)).Outputs()
	w.fails(w.tryUp(program(true, domain, "www."+domain)), "what a replacement leaves behind matches too")
	// The old certificate is still there, and the recipe gets past it.
	now := w.up(program(false, domain, "www."+domain)).Outputs()
	assert.Equal(t, now["made"], now["found"])
	assert.NotEqual(t, old["found"], now["found"])
}

func TestAWSRecipes(t *testing.T) {
	var status atomic.Pointer[string]
	status.Store(new("PENDING_VALIDATION"))
	w := onAWS(t, certificateStatus(t, &status))
	w.putParameter("level", "debug")
	domain, vpc := w.ns+".example.com", w.putVPC()
	program := inline(func(ctx *pulumi.Context) {
		tags := pulumi.StringMap{w.ns: str("no")}
		ctx.Export("default", manual.ParameterWithDefault(ctx, str(w.name("never"))))
		ctx.Export("level", pulumi.Unsecret(manual.ParameterWithDefault(ctx, str(w.name("level")))))
		ctx.Export("status", manual.IssuedCertificate(ctx, newACMCertificate(ctx, domain)).
			ApplyT(func(c aws.LookupAcmCertificateResult) string { return c.Status }))
		count := func(found aws.GetSubnetsResult) int { return len(found.IDs) }
		ctx.Export("three", manual.ThreeSubnets(ctx, tags).ApplyT(count))
		ctx.Export("some", read.Lookup(ctx, aws.GetSubnetsOutput, "some", aws.GetSubnetsOutputArgs{Tags: tags}, read.Wait(time.Minute)).
			ApplyT(func(found aws.GetSubnetsResult) bool { return count(found) > 0 }))
		ingress := must(corev1.NewConfigMap(ctx, "ingress", &corev1.ConfigMapArgs{Metadata: metav1.ObjectMetaArgs{Name: str("web")}}))
		ctx.Export("balancer", manual.ControllersBalancer(ctx, ingress).ApplyT(func(lb aws.LookupLbResult) bool { return lb.DNSName != "" }))
		ctx.Export("password", manual.FirstVersion(ctx, must(aws.Type("SecretsmanagerSecret").New(ctx, "login", pulumi.Map{"name": str(w.name("login"))})).Arn))
	})
	first := w.preview(program).Outputs()
	assert.Subset(t, first, object{"default": "info", "level": "debug", "status": cli.Unknown, "some": cli.Unknown})

	up := w.startUp(program)
	for _, reason := range []string{"it is PENDING_VALIDATION", "there are 0 of 3", "the lookup has found nothing", `"balancer": waiting`, `"version": waiting`} {
		w.sees(reason)
	}
	status.Store(new("ISSUED"))
	subnets := []string{w.putSubnet(vpc, 0), w.putSubnet(vpc, 1), w.putSubnet(vpc, 2)}
	w.query("elasticloadbalancing", fmt.Sprintf("Action=CreateLoadBalancer&Version=2015-12-01&Name=%s&Subnets.member.1=%s&Subnets.member.2=%s"+
		"&Tags.member.1.Key=ingress.k8s.aws/stack&Tags.member.1.Value=%s", w.ns, subnets[0], subnets[1], w.id("web")), "DNSName")
	w.call("secretsmanager", "secretsmanager.PutSecretValue", object{"SecretId": w.name("login"), "SecretString": secret})
	assert.Subset(t, w.ok(up.Wait()).Outputs(), object{"status": "ISSUED", "three": 3.0, "some": true, "balancer": true})
	assert.Equal(t, secret, w.reveal("password"))
	w.clean(program)

	status.Store(new("FAILED"))
	w.fails(w.tryUp(program), "the certificate has failed")
}

func TestNoSecretLeaksOnAWS(t *testing.T) {
	w := onAWS(t, nil)
	const role, bucket, file = aws.Type("IamRole"), aws.Type("S3Bucket"), aws.Type("S3Object")
	program := inline(func(ctx *pulumi.Context) {
		hidden := func(part string) pulumi.Output { return pulumi.ToSecret(str(secret + "-" + part)) }
		made := must(parameter.New(ctx, "made", pulumi.Map{
			"name": str(w.name("made")), "type": str("SecureString"), "value": hidden("value"), "description": hidden("description"),
		}))
		ctx.Export("parameter", read.Lookup(ctx, parameter.Lookup, "parameter", pulumi.Map{"name": made.Name}))
		got := must(read.Get(ctx, parameter.Get, "got", made.Name))
		ctx.Export("description", got.Description)
		ctx.Export("name", got.Name)

		described := must(role.New(ctx, "role", pulumi.Map{"name": str(w.name("role")), "assumeRolePolicy": str(trustPolicy), "description": hidden("role")}))
		ctx.Export("role", read.Lookup(ctx, role.Lookup, "role", pulumi.Map{"name": described.Name}))

		store := must(bucket.New(ctx, "bucket", pulumi.Map{"bucket": str(w.name("bucket"))}))
		stored := must(file.New(ctx, "file", pulumi.Map{"bucket": store.ID(), "key": str("key"), "content": hidden("body"), "contentType": str("text/plain")}))
		ctx.Export("body", read.Lookup(ctx, file.Lookup, "body", pulumi.Map{"bucket": store.ID(), "key": str("key")}, deps.On(stored)).MapIndex(str("body")))

		tagged := must(parameter.New(ctx, "tagged", pulumi.Map{
			"name": str(w.name("tagged")), "type": str("String"), "value": str("v"), "tags": pulumi.Map{"owner": pulumi.ToSecret(str("tag-of-" + w.ns))},
		}))
		ctx.Export("tags", must(read.Get(ctx, parameter.Get, "got-tagged", tagged.Name)).Tags)
	})
	r := w.up(program)
	assert.Equal(t, w.name("made"), r.Outputs()["name"])
	assert.NotContains(t, r.Text+w.State()+w.preview(program, "--diff", "--expect-no-changes").Text, secret)
	assert.NotContains(t, r.Text+fmt.Sprint(w.Resources()["got-tagged"]), "tag-of-")
	assert.Equal(t, secret+"-description", w.reveal("description"))
	assert.Equal(t, secret+"-body", w.reveal("body"))
	w.ok(w.refresh())
	assert.NotContains(t, w.State(), secret)
}
