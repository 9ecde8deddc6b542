package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// proof is the evidence of whether our client reaches the provider's cluster. Two
// clients reach the same one if they see an object with the same UID.
type proof struct {
	// proven is set by the first such object.
	proven atomic.Bool
	// matched has the URNs of the managed objects that have served.
	matched memo.Map[string, *atomic.Bool]
	// witness has the result of the one read that is made for the purpose, and witnessed is set once that has agreed.
	witness   memo.Value[struct{}]
	witnessed atomic.Bool
}

// OwnKubeconfig is the remedy for a process that may reach another cluster than its provider does.
const OwnKubeconfig = "\n  give the provider a kubeconfig of its own: KUBECONFIG may differ in its process, as under the Automation API or EnvVarMappings"

var errOtherCluster = errors.New("this process's kubeconfig reaches another cluster than the provider's" + OwnKubeconfig)

// EnsureSame returns an error if our client does not reach the provider's cluster, or a *wait.NotYet if a fault hides that.
// isShownByRead is as in rule.ClusterEvidence.
func (c *Connection) EnsureSame(ctx context.Context, upstreams []rule.Upstream, namespace string, isShownByRead bool) error {
	witness, err := c.WitnessFor(ctx, upstreams, isShownByRead)
	if err != nil || witness == rule.NoWitness {
		return err
	}
	return c.CompareWitness(ctx, namespace)
}

// WitnessFor gathers the evidence by which package rule says whether a request needs a witness.
func (c *Connection) WitnessFor(ctx context.Context, upstreams []rule.Upstream, isShownByRead bool) (_ rule.Witness, err error) {
	evidence := rule.ClusterEvidence{BySettings: c.certain, IsShownByRead: isShownByRead}
	if !c.certain {
		evidence.Upstream, err = c.compareUpstream(ctx, upstreams)
	}
	return rule.WitnessFor(evidence), err
}

// compareUpstream compares the UID that the stack has for an upstream with the one that our client sees.
func (c *Connection) compareUpstream(ctx context.Context, upstreams []rule.Upstream) (rule.Comparison, error) {
	urn, managed, err := firstManaged(c.run, c.provider, upstreams)
	if err != nil || managed == nil {
		return rule.NothingToCompare, err
	}
	matched, _ := c.proof.matched.Get(urn, func() (*atomic.Bool, error) { return new(atomic.Bool), nil })
	if !matched.Load() {
		_, ours, err := c.fetch(ctx, AddressOf(managed))
		if wait.Saw(err) == rule.Unsure {
			return rule.OtherUID, err
		}
		if ours == nil || ours.GetUID() != managed.GetUID() {
			return rule.OtherUID, nil
		}
		matched.Store(true)
	}
	c.NoteSameUID()
	return rule.SameUID, nil
}

// firstManaged returns the outputs of an upstream that is an object of p, or nil.
func firstManaged(r Run, p engine.Provider, upstreams []rule.Upstream) (urn string, obj *unstructured.Unstructured, err error) {
	for _, u := range upstreams {
		if u.URN == "" || u.Component || !dialect.IsObject(string(resource.URN(u.URN).Type())) {
			continue
		}
		record, err := r.Engine.Describe(resource.URN(u.URN))
		if err != nil {
			return "", nil, err
		}
		obj = &unstructured.Unstructured{Object: value.Reveal(record.Outputs)}
		if p.Serves(record) && obj.GetUID() != "" {
			return u.URN, obj, nil
		}
	}
	return "", nil, nil
}

// AddressOf returns the kind, the namespace and the name of an object.
func AddressOf(obj *unstructured.Unstructured) dialect.Object {
	return dialect.Object{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// CompareWitness has both clients read one object.
func (c *Connection) CompareWitness(ctx context.Context, namespace string) error {
	if c.proof.witnessed.Load() {
		return nil
	}
	at, ours, err := c.findWitness(ctx, cmp.Or(namespace, metav1.NamespaceDefault))
	if err != nil {
		return err
	}
	// A read of what is not there would fail the run with a message that names no cause.
	answer, err := c.run.AskFor(ctx, c.provider, at.Token(), at)
	if err != nil {
		return err
	}
	if answer == engine.Nothing {
		return errOtherCluster
	}
	_, err = c.proof.witness.Get(func() (struct{}, error) { return struct{}{}, readWitness(c.run, c.provider, at, ours) })
	c.proof.witnessed.Store(err == nil)
	if err == nil {
		c.NoteSameUID()
	}
	return err
}

// RenewWitness is for dialect.Connection.
func (c *Connection) RenewWitness(ctx context.Context) error {
	if c.certain || c.proof.witnessed.Load() {
		return nil
	}
	snapshot, err := c.run.Engine.Snapshot()
	if err != nil {
		return err
	}
	name := witnessName(c.provider, c.run.Engine.IsProgram())
	for _, kind := range witnessesIn("") {
		urn := c.run.Engine.URN("", kind.Token(), name)
		if !snapshot.Has(urn) {
			continue
		}
		outputs, err := snapshot.Outputs(urn)
		if err != nil {
			return err
		}
		stored := unstructured.Unstructured{Object: value.Reveal(outputs)}
		// The read is deferred whatever comes of this. Its up makes the same comparison, and reports what fails.
		_ = c.CompareWitness(ctx, cmp.Or(stored.GetNamespace(), stored.GetName()))
		return nil
	}
	return nil
}

// witnessesIn returns the objects that may serve, the best first. One without a name stands for any of its kind.
func witnessesIn(namespace string) []dialect.Object {
	candidates := []dialect.Object{
		{APIVersion: "v1", Kind: "ServiceAccount", Namespace: namespace, Name: "default"},
		{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: "kube-root-ca.crt"},
		{APIVersion: "v1", Kind: "Namespace", Name: namespace},
		{APIVersion: "v1", Kind: "Namespace", Name: metav1.NamespaceSystem},
	}
	for _, kind := range []string{"ConfigMap", "Service", "Pod"} {
		candidates = append(candidates, dialect.Object{APIVersion: "v1", Kind: kind, Namespace: namespace})
	}
	return candidates
}

// findWitness returns a lasting object that our client may read, and that holds no secret if there is a choice.
func (c *Connection) findWitness(ctx context.Context, namespace string) (dialect.Object, *unstructured.Unstructured, error) {
	for _, at := range witnessesIn(namespace) {
		if at.Name == "" {
			at.Name = c.anyName(ctx, at)
		}
		if at.Name == "" {
			continue
		}
		// A denial just rules the candidate out.
		if _, obj, err := c.fetch(ctx, at); obj != nil || wait.Saw(err) == rule.Unsure {
			return at, obj, err
		}
	}
	return dialect.Object{}, nil, fmt.Errorf("cannot make sure that this process's kubeconfig reaches the provider's cluster: "+
		"its user may not get the ServiceAccount \"default\" in the namespace %s, nor anything else that would serve%s", redact.Quote(namespace), OwnKubeconfig)
}

// anyName returns the name of some object of a kind, or "" if none can be listed.
func (c *Connection) anyName(ctx context.Context, kind dialect.Object) string {
	where, err := c.collectionOf(kind)
	if err != nil || c.turn(ctx) != nil {
		return ""
	}
	list, err := c.metadata.Resource(where.resource).Namespace(where.namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil || len(list.Items) == 0 {
		return ""
	}
	return list.Items[0].Name
}

// readWitness has the provider read the object that our client saw as ours, and compares their UIDs.
func readWitness(r Run, p engine.Provider, at dialect.Object, ours *unstructured.Unstructured) error {
	// Providers under different components may have one name, and every witness is a child of the stack.
	name := r.FreeName(at.Token(), witnessName(p, r.Engine.IsProgram()))
	record, err := r.Engine.RegisterRead(engine.Read{
		Type: at.Token(), Name: name, ID: at.ID(), Provider: p, State: resource.NewPropertyMapFromMap(at.Hints()),
		SecretOutputs: append(slices.Sorted(maps.Keys(ours.Object)), "__inputs"), // It is none of the stack's business.
	})
	if err != nil {
		return err
	}
	if theirs := (unstructured.Unstructured{Object: value.Reveal(record.Outputs)}); theirs.GetUID() != ours.GetUID() {
		return errOtherCluster
	}
	return nil
}

// witnessName returns the name for the witness of p. The program and each component provider are processes apart, and each
// needs a witness of its own. So that of a component provider ends in a digest of its main package, which no rebuild changes.
func witnessName(p engine.Provider, inProgram bool) string {
	name := "readafter-cluster"
	if !p.IsDefault() {
		name += "-" + p.Key.URN.Name()
	}
	if build, ok := debug.ReadBuildInfo(); ok && !inProgram {
		digest := sha256.Sum256([]byte(build.Path))
		name += fmt.Sprintf("-%x", digest[:4])
	}
	return name
}
