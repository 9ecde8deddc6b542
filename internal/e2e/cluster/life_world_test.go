package cluster

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/life"
)

// lifeWorld is the world of one row of the life table.
type lifeWorld struct {
	*world
	setup life.Setup
	// namespaces has one for the first uses of all recipes, and one for the second ones if there are any.
	namespaces []string
	// cloud is nil unless the row is on AWS.
	cloud *awsWorld
	// sealingKey starts the Sealed Secrets controller, once, and returns the path of its certificate.
	sealingKey func() string

	// acting is held for reading by each controller that the test plays, while it acts.
	acting  sync.RWMutex
	playing sync.WaitGroup
}

// lag is how long a controller that the test plays takes to act, so that a read which does not wait finds the old object or none.
const lag = time.Second

func newLifeWorld(t testing.TB, setup life.Setup, onAWS bool) *lifeWorld {
	settings := maps.Clone(ambient)
	if setup.Provider != life.Default {
		settings["pulumi:disable-default-providers"] = `["kubernetes", "aws"]` // A read that loses its provider must fail.
	}
	if onAWS {
		settings["app:aws"] = "true"
		maps.Copy(settings, defaults(false, "aws", aws.Settings()))
	}
	w := &lifeWorld{world: newWorld(t, settings).withHelm(), setup: setup}
	if setup.Provider == life.Default || setup.Provider == life.Ambient {
		w.hideCluster()
	}
	w.namespaces = []string{w.ns}
	if setup.Two {
		w.namespaces = append(w.namespaces, w.ns+"-2")
		w.apply(namespaces, object{"name": w.namespaces[1]}, nil)
	}
	w.serve(widgets)
	if onAWS {
		w.cloud = w.withAWS()
	}
	w.sealingKey = sync.OnceValue(w.startSealedSecrets)
	t.Cleanup(w.playing.Wait)
	return w
}

func (w *lifeWorld) startSealedSecrets() (certificate string) {
	need(w.t, "sealed-secrets", "kubeseal", "kubectl", "unshare")
	controller := must(server.StartSealedSecrets(w.Dir, w.ns, w.namespaces[1:]...))
	w.t.Cleanup(func() { controller.Stop(os.Kill) })
	certificate = w.Dir + "/sealing.crt"
	w.eventually("the controller made its key", func() bool { return len(w.list(secrets)) > 0 })
	writeFile(w.t, certificate, []byte(secretValue(w.list(secrets)[0], "tls.crt")))
	return certificate
}

func (w *lifeWorld) pause() (resume func()) {
	w.acting.Lock()
	return w.acting.Unlock
}

// later has a controller act after the lag. The object may have gone by then, and that is no error.
func (w *lifeWorld) later(act func() error) {
	w.playing.Go(func() {
		time.Sleep(lag)
		w.acting.RLock()
		defer w.acting.RUnlock()
		if w.t.Context().Err() != nil {
			return
		}
		if err := act(); !apierrors.IsNotFound(err) {
			assert.NoError(w.t, err)
		}
	})
}

// lifeStage is the test's side of one use of a recipe: its cluster, and the controllers that the test plays.
type lifeStage struct {
	*lifeWorld
	// use has the names. Its revision is the first.
	use life.Use
}

// control plays a controller. It acts once on each generation of each object of a kind whose name starts as the upstream's does.
func (s *lifeStage) control(k kind, act func(*unstructured.Unstructured) error) {
	ctx, seen := s.t.Context(), map[string]bool{}
	s.playing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			events, err := k.in(s.use.Namespace).Watch(ctx, apimeta.ListOptions{ResourceVersion: "0"})
			if err != nil {
				continue // The next try may pass. If none does, the recipe's wait says so.
			}
			for e := range events.ResultChan() {
				obj, isObject := e.Object.(*unstructured.Unstructured)
				if !isObject || e.Type == watch.Deleted || obj.GetDeletionTimestamp() != nil || !strings.HasPrefix(obj.GetName(), s.use.Upstream()) {
					continue
				}
				if key := fmt.Sprint(obj.GetUID(), obj.GetGeneration()); !seen[key] {
					seen[key] = true
					s.later(func() error { return act(obj) })
				}
			}
		}
	})
}

// controlNew is control for a controller that acts only on a new object.
func (s *lifeStage) controlNew(k kind, act func(*unstructured.Unstructured) error) {
	var done sync.Map
	s.control(k, func(obj *unstructured.Unstructured) error {
		if _, again := done.LoadOrStore(obj.GetUID(), true); again {
			return nil
		}
		return act(obj)
	})
}

// write is how a controller applies an object, or one of its subresources.
func (s *lifeStage) write(k kind, metadata, fields object, subresource ...string) error {
	obj := &unstructured.Unstructured{Object: object{"apiVersion": k.apiVersion, "kind": k.name, "metadata": metadata}}
	maps.Copy(obj.Object, fields)
	options := apimeta.ApplyOptions{FieldManager: "controller", Force: true}
	_, err := k.in(s.use.Namespace).Apply(context.Background(), obj.GetName(), obj, options, subresource...)
	return err
}

func (s *lifeStage) writeStatus(k kind, name string, status object) error {
	return s.write(k, object{"name": name}, object{"status": status}, "status")
}

// fetch returns an object of the use's namespace, or an empty one if there is none.
func (s *lifeStage) fetch(k kind, name string) *unstructured.Unstructured {
	return fetchIn(s.use.Namespace, k, name)
}

func fetchIn(namespace string, k kind, name string) *unstructured.Unstructured {
	obj, err := k.in(namespace).Get(context.Background(), name, apimeta.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &unstructured.Unstructured{}
	}
	return must(obj, err)
}

// upstreamID returns the ID that state has for the upstream.
func (s *lifeStage) upstreamID() string { return string(s.Resources()[s.use.Upstream()].ID) }

// upstreamName returns the name that the upstream has in the cluster.
func (s *lifeStage) upstreamName() string {
	return strings.TrimPrefix(s.upstreamID(), s.use.Namespace+"/")
}

// own returns the objects of a kind whose names start as the upstream's does, but for those that are being deleted.
func (s *lifeStage) own(k kind) []unstructured.Unstructured {
	var own []unstructured.Unstructured
	for _, obj := range must(k.in(s.use.Namespace).List(context.Background(), apimeta.ListOptions{})).Items {
		if strings.HasPrefix(obj.GetName(), s.use.Upstream()) && obj.GetDeletionTimestamp() == nil {
			own = append(own, obj)
		}
	}
	return own
}

// discard deletes an object of the use's namespace, if it is there.
func (s *lifeStage) discard(k kind, name string) {
	if err := k.in(s.use.Namespace).Delete(context.Background(), name, apimeta.DeleteOptions{}); !apierrors.IsNotFound(err) {
		assert.NoError(s.t, err)
	}
}

// ownedBy returns the metadata of an object that a controller makes for owner.
func ownedBy(owner *unstructured.Unstructured, name string) object {
	return object{"name": name, "ownerReferences": []any{object{
		"apiVersion": owner.GetAPIVersion(), "kind": owner.GetKind(), "name": owner.GetName(), "uid": string(owner.GetUID()),
	}}}
}

// stringAt returns a field of an object, or "".
func stringAt(obj *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(obj.Object, path...)
	return text
}
