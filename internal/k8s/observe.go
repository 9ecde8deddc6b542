package k8s

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/wait"
)

const (
	// watchTime bounds one watch, so that a connection that died in silence is noticed.
	watchTime = time.Minute
	// restartTime is how long after an outage a refusal may just mean that the API server has not loaded its RBAC rules.
	restartTime = 15 * time.Second
)

// judgement turns an object, nil if it does not exist, into nil, a *wait.NotYet or a final error.
type judgement func(*unstructured.Unstructured) error

// observe gets an object and, if told to block, watches it until judge has a result.
// When the watch ends for any reason it returns the last NotYet, and the caller's loop starts over.
func observe(ctx context.Context, pctx *pulumi.Context, provider pulumi.ProviderResource, at dialect.Object,
	block bool, judge judgement,
) error {
	c, err := clusterOf(pctx, provider)
	if err != nil {
		return err
	}
	return c.Observe(ctx, at, block, func(obj map[string]any) error {
		if obj == nil {
			return judge(nil)
		}
		return judge(&unstructured.Unstructured{Object: obj})
	})
}

func (c *cluster) Observe(ctx context.Context, at dialect.Object, block bool, sees func(map[string]any) error) error {
	judge := func(obj *unstructured.Unstructured) error {
		if obj == nil {
			return sees(nil)
		}
		return sees(obj.Object)
	}
	where, obj, err := c.fetch(ctx, at, c.preview)
	if err != nil {
		return err
	}
	last := judge(obj)
	if _, denied := c.unwatchable.Load(where); !block || denied || !pending(ctx, last) {
		return last
	}
	if last = c.watch(ctx, where, at.Name, last, judge); pending(ctx, last) {
		return last
	}
	// The watch may have shown an old state, so a get has the last word.
	if _, obj, err = c.fetch(ctx, at, c.preview); err != nil {
		return err
	}
	return judge(obj)
}

// fetch is get, with its error classified.
func (c *cluster) fetch(ctx context.Context, at dialect.Object, preview bool) (collection, *unstructured.Unstructured, error) {
	where, obj, err := c.get(ctx, at)
	if apierrors.IsUnauthorized(err) {
		// A 401 makes client-go run the credential plugin again, for the next request.
		where, obj, err = c.get(ctx, at)
	}
	if err != nil {
		err = c.classify(err, at, where, preview)
	}
	return where, obj, err
}

// pending reports whether err is a NotYet, and passes its reason to the status line.
func pending(ctx context.Context, err error) bool {
	notYet, ok := errors.AsType[*wait.NotYet](err)
	if ok {
		wait.Report(ctx, notYet.Reason)
	}
	return ok
}

func (c *cluster) get(ctx context.Context, at dialect.Object) (collection, *unstructured.Unstructured, error) {
	where, err := c.collectionOf(at)
	if err == nil {
		err = c.budget.Wait(ctx)
	}
	if err != nil {
		return where, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	obj, err := c.objects.Resource(where.resource).Namespace(where.namespace).Get(ctx, at.Name, metav1.GetOptions{})
	// A 404 that is not the API server's own, such as a proxy's, says nothing about the object.
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return where, nil, nil
	}
	return where, obj, err
}

func (c *cluster) watch(ctx context.Context, where collection, name string, last error, judge judgement) error {
	if c.budget.Wait(ctx) != nil {
		return last
	}
	ctx, cancel := context.WithTimeout(ctx, watchTime)
	defer cancel()
	// Version "0" starts from whatever the server has cached, so it misses no change and is never too old.
	// With no version, a server whose etcd reports no progress ends the watch after three seconds.
	w, err := c.objects.Resource(where.resource).Namespace(where.namespace).Watch(ctx,
		metav1.ListOptions{ResourceVersion: "0", FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		if (apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)) && !c.restarting() {
			c.unwatchable.Store(where, true)
		}
		return last
	}
	defer w.Stop()
	for {
		var event watch.Event
		select {
		case event = <-w.ResultChan():
		case <-ctx.Done():
			return last
		}
		obj, ok := event.Object.(*unstructured.Unstructured)
		switch {
		case !ok || event.Type == watch.Error:
			c.noteDown()
			return last
		case obj.GetName() != name:
			continue
		case event.Type == watch.Deleted:
			obj = nil
		}
		if last = judge(obj); !pending(ctx, last) {
			return last
		}
	}
}

func (c *cluster) noteDown() { c.lastDown.Store(new(time.Now())) }

func (c *cluster) restarting() bool {
	last := c.lastDown.Load()
	return last != nil && time.Since(*last) < restartTime
}

// classify sorts a failed get into "not yet" and final. A preview has no time to
// wait out an outage, and to defer would show a false diff, so there it is final.
func (c *cluster) classify(err error, at dialect.Object, where collection, preview bool) error {
	cause := redact.Line(err.Error())
	refused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
	switch {
	case errors.Is(err, errNotServed):
		return wait.NotYetf("the cluster does not serve %s %s yet", at.APIVersion, at.Kind)
	case refused && c.restarting():
		return wait.NotYetf("the cluster is restarting: %s", cause)
	case apierrors.IsForbidden(err) && where.resource.Resource != "":
		scope := "the cluster"
		if where.namespace != "" {
			scope = "the namespace " + redact.Quote(where.namespace)
		}
		return fmt.Errorf("permission denied: %s\n  grant the provider's user the verb \"get\" on %q in %s",
			cause, where.resource.GroupResource().String(), scope)
	case refused:
		return fmt.Errorf("the cluster refuses the provider's credentials: %s\n  renew them, or check the kubeconfig's user", cause)
	case !passing(err):
		return fmt.Errorf("cannot get the object: %s\n  check the ID, and the provider's kubeconfig", cause)
	case preview:
		return fmt.Errorf("the cluster is unreachable: %s\n  check the provider's kubeconfig and the network", cause)
	}
	c.noteDown()
	return wait.NotYetf("the cluster is unreachable: %s", cause)
}

// passing reports whether err may go away by itself.
func passing(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusNotFound
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return !strings.Contains(err.Error(), "getting credentials")
	}
	// What is left is a reply cut short, the rate limiter at a deadline, or a name that client-go will not send.
	return !strings.HasPrefix(err.Error(), "invalid ")
}
