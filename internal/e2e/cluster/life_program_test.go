package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/life"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// This file is the life table's program in Go. It runs in a process of its own, where there is no test and no server.

// lifeScriptVariable has the path of a script. A test binary that has it is the program for that script.
const lifeScriptVariable = "READAFTER_TEST_SCRIPT"

// runLifeProgram is the main function of that program.
func runLifeProgram() error {
	if os.Getenv(pulumi.EnvMonitor) == "" {
		return cli.Reside(followScript)
	}
	return pulumi.RunErr(followScript)
}

func followScript(ctx *pulumi.Context) error {
	p := &lifeProgram{homes: map[int]lifeHome{}}
	if err := json.Unmarshal(must(os.ReadFile(os.Getenv(lifeScriptVariable))), &p.Script); err != nil {
		return err
	}
	if p.Tracked {
		return read.Tracked(p.declare)(ctx)
	}
	return p.declare(ctx)
}

// lifeProgram declares one script.
type lifeProgram struct {
	life.Script
	// homes has one for each copy that has been declared.
	homes map[int]lifeHome
	// cloud is the explicit AWS provider, if there is one.
	cloud pulumi.ProviderResource
}

// lifeHome is what the first uses of all recipes share, or the second ones.
type lifeHome struct {
	// parent is nil at the top, and cluster is nil for the default provider.
	parent  pulumi.Resource
	cluster pulumi.ProviderResource
}

func (p *lifeProgram) declare(ctx *pulumi.Context) error {
	if _, onAWS := ctx.GetConfig("app:aws"); onAWS && p.Provider != life.Default {
		p.cloud = must(aws.NewProvider(ctx, "cloud", aws.Settings()))
	}
	recipes := lifeRecipes()
	var upstreams []pulumi.Resource
	for _, use := range p.Uses {
		recipe := recipes[use.Recipe]
		site := p.site(ctx, use, recipe)
		upstream, value := recipe.declare(site)
		if upstream != nil {
			upstreams = append(upstreams, upstream)
		}
		if value != nil {
			text := pulumi.Sprintf("%s", value)
			ctx.Export(use.Name("value"), text)
			newConfigMap(ctx, use.Name("user"), text, site.opts...)
		}
	}
	on := providersOf(p.home(ctx, 1).cluster)
	newConfigMap(ctx, "bystander", pulumi.Sprintf("%d", p.Bystander), on)
	if p.Broken {
		must(corev1.NewConfigMap(ctx, "broken", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"not a valid key": str("")}}, on, pulumi.DependsOn(upstreams)))
	}
	return nil
}

// home declares the home of a copy, once. At the top both copies have the same provider. Inside
// components each has its own, and those have one name, as they would in a component that is used twice.
func (p *lifeProgram) home(ctx *pulumi.Context, n int) lifeHome {
	if !p.Inside {
		n = 1
	}
	home, declared := p.homes[n]
	if declared {
		return home
	}
	var under []pulumi.ResourceOption
	if p.Inside {
		home.parent = newComponent(ctx, fmt.Sprint("life:index:Home", n), "home")
		under = append(under, pulumi.Parent(home.parent))
	}
	if p.Provider != life.Default {
		home.cluster = must(k8s.NewProvider(ctx, "cluster", settingsFor(ctx, p.Provider), under...))
	}
	p.homes[n] = home
	return home
}

// site declares the component of a use, if it has one.
//
// A move from the top puts each resource into a component, with an alias of its own. A move inside
// gives the component another type, and its members inherit that alias.
func (p *lifeProgram) site(ctx *pulumi.Context, use life.Use, recipe lifeRecipe) *lifeSite {
	home := p.home(ctx, use.Copy)
	s := &lifeSite{Use: use, provider: p.Provider, cluster: home.cluster}
	on := providersOf(home.cluster, p.cloud)
	const first, moved = "life:index:Recipe", "life:index:Moved"
	switch {
	case p.Inside && p.Moved:
		alias := pulumi.Aliases([]pulumi.Alias{{Type: str(first)}})
		s.opts = append(s.opts, pulumi.Parent(newComponent(ctx, moved, use.Name("component"), pulumi.Parent(home.parent), on, alias)))
	case p.Inside:
		s.opts = append(s.opts, pulumi.Parent(newComponent(ctx, first, use.Name("component"), pulumi.Parent(home.parent), on)))
	case p.Moved && !recipe.remote:
		alias := pulumi.Aliases([]pulumi.Alias{{NoParent: pulumi.Bool(true)}})
		s.opts = append(s.opts, pulumi.Parent(newComponent(ctx, moved, use.Name("component"), on)), alias)
	case p.cloud == nil && home.cluster != nil:
		s.opts = append(s.opts, pulumi.Provider(home.cluster))
	default:
		s.opts = append(s.opts, on)
	}
	s.ctx = manual.At(ctx, manual.Place{Prefix: use.Name(""), Options: s.opts})
	return s
}

func newComponent(ctx *pulumi.Context, token, name string, opts ...pulumi.ResourceOption) pulumi.Resource {
	g := &group{}
	return must(g, ctx.RegisterComponentResource(token, name, g, opts...))
}

// providersOf is pulumi.Providers of those that are not nil.
func providersOf(providers ...pulumi.ProviderResource) pulumi.ResourceOption {
	return pulumi.Providers(slices.DeleteFunc(providers, func(p pulumi.ProviderResource) bool { return p == nil })...)
}

// settingsFor returns the arguments of an explicit provider in a set-up.
func settingsFor(ctx *pulumi.Context, provider life.Provider) *k8s.ProviderArgs {
	path, _ := ctx.GetConfig("app:kubeconfig")
	switch provider {
	case life.Path:
		return &k8s.ProviderArgs{Kubeconfig: str(path)}
	case life.Contents:
		return &k8s.ProviderArgs{Kubeconfig: must(kube.Kubeconfig(path))}
	case life.Ambient:
		return &k8s.ProviderArgs{Kubeconfig: kube.Ambient()}
	default:
		return &k8s.ProviderArgs{}
	}
}

// lifeSite is where a program declares one use of a recipe.
type lifeSite struct {
	life.Use
	// ctx gives the functions of package manual the use's names and options.
	ctx *pulumi.Context
	// opts go to each resource that the entry declares itself.
	opts     []pulumi.ResourceOption
	provider life.Provider
	// cluster is nil for the default provider.
	cluster pulumi.ProviderResource
}

// with returns the site's options and more.
func (s *lifeSite) with(more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	return slices.Concat(s.opts, more)
}

// exported returns what a recipe that has passed exported under a name.
func (s *lifeSite) exported(name string, err error) pulumi.Input {
	return must(s.ctx.GetCurrentExportMap()[s.Name(name)], err)
}

// version is a word that changes with the Spec.
func version(u life.Use) string { return fmt.Sprint("v", u.Spec) }

func (s *lifeSite) team() pulumi.String { return str(fmt.Sprint("team", s.Label)) }

// metadata is that of an upstream which Pulumi names. Only the recipe waits for it. The annotations are pairs of a key and a value.
func (s *lifeSite) metadata(annotations ...string) metav1.ObjectMetaArgs {
	all := pulumi.StringMap{"pulumi.com/skipAwait": str("true")}
	for pair := range slices.Chunk(annotations, 2) {
		all[pair[0]] = str(pair[1])
	}
	return metav1.ObjectMetaArgs{Namespace: str(s.Namespace), Labels: pulumi.StringMap{"team": s.team()}, Annotations: all}
}

// namedMetadata is that of an upstream with a name of its own, which needs pulumi.DeleteBeforeReplace.
func (s *lifeSite) namedMetadata() metav1.ObjectMetaArgs {
	metadata := s.metadata()
	metadata.Name = str(s.Upstream())
	return metadata
}

// custom declares an upstream that is a custom resource.
func (s *lifeSite) custom(k kind, metadata metav1.ObjectMetaArgs, spec object) pulumi.Resource {
	return must(apiextensions.NewCustomResource(s.ctx, s.Upstream(), &apiextensions.CustomResourceArgs{
		ApiVersion: str(k.apiVersion), Kind: str(k.name), Metadata: metadata, OtherFields: k8s.UntypedArgs{"spec": spec},
	}, s.with(pulumi.DeleteBeforeReplace(metadata.Name != nil))...))
}

// widget declares an upstream that stands for the custom resource of any operator.
func (s *lifeSite) widget() pulumi.Resource {
	return s.custom(widgets, s.metadata(), object{"version": version(s.Use)})
}

// release declares an upstream that is a Helm release. Its Label is its timeout, and its Spec one more value. With no name, Pulumi names it.
func (s *lifeSite) release(chart string, name pulumi.StringPtrInput, values pulumi.Map) *helmv3.Release {
	values["version"] = str(version(s.Use))
	return must(helmv3.NewRelease(s.ctx, s.Upstream(), &helmv3.ReleaseArgs{
		Chart: str(chart), Name: name, Namespace: str(s.Namespace), Values: values, Timeout: pulumi.Int(300 + s.Label),
		SkipAwait: pulumi.Bool(true), DisableOpenapiValidation: pulumi.Bool(true),
	}, s.with(pulumi.DeleteBeforeReplace(name != nil))...))
}

func (s *lifeSite) password() pulumi.StringOutput {
	return pulumi.ToSecret(str(s.Password())).(pulumi.StringOutput)
}
