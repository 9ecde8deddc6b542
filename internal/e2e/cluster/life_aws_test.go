package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	networkingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/networking/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/life"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read/kube"
)

var awsRecipes = []lifeRecipe{
	{
		name: "parameter", heading: "A parameter with a default",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			level := s.onAWS(parameter, pulumi.Map{"name": str(cloudName(s.Use)), "type": str("String"), "value": str(version(s.Use))},
				pulumi.DeleteBeforeReplace(true))
			// The manual's recipe has one name, so its second call here needs a prefix of its own.
			other := manual.At(s.ctx, manual.Place{Prefix: s.Name("other-"), Options: s.opts})
			return level, pulumi.Sprintf("%s %s", manual.ParameterWithDefault(s.ctx, level.Name), manual.ParameterWithDefault(other, str(s.Name("never"))))
		},
		stage: func(*lifeStage) life.Subject {
			return life.Subject{Want: func(u life.Use) string { return version(u) + " info" }}
		},
	},
	{
		name: "acm", heading: "A certificate that is issued",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			// A new name replaces the certificate, and the old one has the same domain until the up has passed.
			domain := cloudName(s.Use) + ".example.com"
			names := []string{domain, version(s.Use) + "." + domain}
			certificate := s.onAWS("AcmCertificate", pulumi.Map{
				"domainName": str(domain), "subjectAlternativeNames": pulumi.ToStringArray(names), "validationMethod": str("DNS"), "tags": manual.CertificateTags(names),
			})
			issued := manual.IssuedCertificate(s.ctx, certificate)
			return certificate, issued.ApplyT(func(c aws.LookupAcmCertificateResult) string { return c.Arn })
		},
		stage: func(s *lifeStage) life.Subject {
			return life.Subject{Want: func(life.Use) string { return s.upstreamID() }}
		},
	},
	{
		name: "subnets", heading: "Three subnets, by tag",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			network := s.widget()
			return network, manual.ThreeSubnets(s.ctx, pulumi.StringMap{"network": kube.Name(network)}).ApplyT(func(found aws.GetSubnetsResult) string {
				return strings.Join(slices.Sorted(slices.Values(found.IDs)), " ")
			})
		},
		stage: func(s *lifeStage) life.Subject {
			var made sync.Map
			s.controlNew(widgets, func(network *unstructured.Unstructured) error {
				made.Store(network.GetName(), strings.Join(s.putSubnets(3, network.GetName()), " "))
				return nil
			})
			return life.Subject{Steady: true, Want: func(life.Use) string { return s.load(&made, s.upstreamName()) }}
		},
	},
	{
		name: "lb", heading: "A load balancer that a controller makes",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			ingress := s.ingress(s.metadata())
			return ingress, manual.ControllersBalancer(s.ctx, ingress).ApplyT(func(lb aws.LookupLbResult) string { return lb.DNSName })
		},
		stage: func(s *lifeStage) life.Subject {
			var made sync.Map
			subnets := s.putSubnets(2, "of-a-balancer")
			s.controlNew(kind{"networking.k8s.io/v1", "Ingress", false}, func(ingress *unstructured.Unstructured) error {
				made.Store(ingress.GetName(), s.cloud.query("elasticloadbalancing", fmt.Sprintf(
					"Action=CreateLoadBalancer&Version=2015-12-01&Name=%s&Subnets.member.1=%s&Subnets.member.2=%s"+
						"&Tags.member.1.Key=ingress.k8s.aws/stack&Tags.member.1.Value=%s/%[1]s",
					ingress.GetName(), subnets[0], subnets[1], ingress.GetNamespace()), "DNSName"))
				return nil
			})
			return life.Subject{Steady: true, Want: func(life.Use) string { return s.load(&made, s.upstreamName()) }}
		},
	},
	{
		name: "version", heading: "A secret's first version",
		declare: func(s *lifeSite) (pulumi.Resource, pulumi.Input) {
			login := s.onAWS("SecretsmanagerSecret", pulumi.Map{
				"name": pulumi.Sprintf("%s-%d", cloudName(s.Use), s.Life), "description": str(version(s.Use)), "recoveryWindowInDays": pulumi.Int(0),
			})
			return login, manual.FirstVersion(s.ctx, login.Arn)
		},
		stage: func(s *lifeStage) life.Subject {
			passwordFor := func(name string) string { return "put-into-" + name }
			s.controlSecrets(func(name string) {
				s.cloud.call("secretsmanager", "secretsmanager.PutSecretValue", object{"SecretId": name, "SecretString": passwordFor(name)})
			})
			return life.Subject{Steady: true, Secret: true, Want: func(u life.Use) string { return passwordFor(fmt.Sprint(cloudName(u), "-", u.Life)) }}
		},
	},
}

// withAWS points the world's commands at the emulator, on which every certificate is issued.
func (w *lifeWorld) withAWS() *awsWorld {
	var status atomic.Pointer[string]
	status.Store(new("ISSUED"))
	endpoint := emulator(w.t).Endpoint(certificateStatus(w.t, &status))
	w.t.Cleanup(endpoint.Close)
	w.Env = append(w.Env, aws.Env(endpoint.URL)...)
	return &awsWorld{w.world, endpoint.URL}
}

// cloudName is a name that no other row has.
func cloudName(u life.Use) string { return u.Namespace + "-" + u.Upstream() }

// onAWS declares an upstream there, whose Label is a tag.
func (s *lifeSite) onAWS(t aws.Type, args pulumi.Map, opts ...pulumi.ResourceOption) *aws.Resource {
	tags := pulumi.StringMap{"team": s.team()}
	own, _ := args["tags"].(pulumi.StringMap)
	maps.Copy(tags, own)
	args["tags"] = tags
	return must(t.New(s.ctx, s.Upstream(), args, s.with(opts...)...))
}

// ingress declares an upstream whose port changes with the Spec.
func (s *lifeSite) ingress(metadata metav1.ObjectMetaArgs) pulumi.Resource {
	backend := networkingv1.IngressServiceBackendArgs{Name: str("web"), Port: networkingv1.ServiceBackendPortArgs{Number: pulumi.Int(8000 + s.Spec)}}
	return must(networkingv1.NewIngress(s.ctx, s.Upstream(), &networkingv1.IngressArgs{
		Metadata: metadata, Spec: networkingv1.IngressSpecArgs{DefaultBackend: networkingv1.IngressBackendArgs{Service: backend}},
	}, s.opts...))
}

// putSubnets makes a VPC with some subnets, whose tag "network" has a value. It returns their IDs, sorted.
func (s *lifeStage) putSubnets(count int, network string) []string {
	vpc := s.cloud.putVPC()
	var ids []string
	for n := range count {
		ids = append(ids, s.cloud.query("ec2", fmt.Sprintf("Action=CreateSubnet&Version=2016-11-15&VpcId=%s&CidrBlock=10.0.%d.0/24&AvailabilityZone=%s%c"+
			"&TagSpecification.1.ResourceType=subnet&TagSpecification.1.Tag.1.Key=network&TagSpecification.1.Tag.1.Value=%s",
			vpc, n, aws.Region, 'a'+n, network), "subnetId"))
	}
	slices.Sort(ids)
	return ids
}

// controlSecrets plays whoever fills each new secret of the use.
func (s *lifeStage) controlSecrets(act func(name string)) {
	seen := map[string]bool{}
	s.playing.Go(func() {
		for ; s.t.Context().Err() == nil; time.Sleep(lag) {
			var reply struct{ SecretList []struct{ Name string } }
			assert.NoError(s.t, json.Unmarshal([]byte(s.cloud.call("secretsmanager", "secretsmanager.ListSecrets", object{})), &reply))
			for _, found := range reply.SecretList {
				if !seen[found.Name] && strings.HasPrefix(found.Name, cloudName(s.use)) {
					seen[found.Name] = true
					s.later(func() error {
						act(found.Name)
						return nil
					})
				}
			}
		}
	})
}

// load returns what a controller has stored under a key, once it has.
func (s *lifeStage) load(made *sync.Map, key string) string {
	var stored any
	s.eventually("the controller had acted on "+key, func() (found bool) {
		stored, found = made.Load(key)
		return found
	})
	return stored.(string)
}
