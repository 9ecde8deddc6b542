package cluster

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

func (c *Connection) noteDown() { c.lastDown.Store(new(time.Now())) }

func (c *Connection) restarting() bool {
	last := c.lastDown.Load()
	return last != nil && time.Since(*last) < restartTime
}

// classify sorts a failed request into "not yet", "could not tell" and final.
func (c *Connection) classify(err error, verb string, at dialect.Object, where collection) error {
	cause := redact.Line(err.Error())
	refused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
	wrongKind, isWrongKind := errors.AsType[wrongKindError](err)
	switch {
	case errors.Is(err, errNoNamespace):
		return fmt.Errorf("kube.Matching: the namespace is empty, and every %s is in one\n  name the namespace, or pass kube.AllNamespaces", at.Kind)
	case isWrongKind && !wrongKind.mayCome:
		return err
	case isWrongKind:
		return &wait.NotYet{Reason: cause}
	case errors.Is(err, errNotServed):
		return &wait.NotYet{Reason: fmt.Sprintf("the cluster does not serve %s %s yet", at.APIVersion, at.Kind), Saw: rule.Missing}
	case refused && c.restarting():
		return wait.Unsuref("the cluster is restarting: %s", cause)
	case apierrors.IsForbidden(err) && where.resource.Resource != "":
		scope := "the cluster"
		if where.namespace != "" {
			scope = "the namespace " + redact.Quote(where.namespace)
		}
		return fmt.Errorf("permission denied: %s\n  grant the provider's user the verb %q on %q in %s",
			cause, verb, where.resource.GroupResource().String(), scope)
	case refused:
		return fmt.Errorf("the cluster refuses the provider's credentials: %s\n  renew them, or check the kubeconfig's user", cause)
	case !passing(err):
		return fmt.Errorf("cannot %s the object: %s\n  check the ID, and the provider's kubeconfig", verb, cause)
	}
	c.noteDown()
	return wait.Unsuref("the cluster is unreachable: %s", cause)
}

// passing reports whether err is a fault that may go away by itself, such as a dropped connection.
func passing(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code < http.StatusBadRequest ||
			code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code == http.StatusNotFound
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return !strings.Contains(err.Error(), "getting credentials")
	}
	// What is left is a reply that is cut short or is not the API server's, or a name that client-go will not send.
	return !strings.HasPrefix(err.Error(), "invalid resource name") && !strings.HasPrefix(err.Error(), "invalid namespace")
}
