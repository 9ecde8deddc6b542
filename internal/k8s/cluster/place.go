package cluster

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/redact"
)

// Identify is for dialect.Connection.
func (c *Connection) Identify(ctx context.Context, namespace string) (map[string]string, error) {
	namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	if err := c.EnsureSame(ctx, nil, namespace, false); err != nil {
		return nil, err
	}
	identity := map[string]string{}
	for what, name := range map[string]string{"cluster": metav1.NamespaceSystem, "namespace of that name": namespace} {
		if err := c.turn(ctx); err != nil {
			return nil, err
		}
		where := collection{resource: schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}}
		found, err := c.metadata.Resource(where.resource).Get(ctx, name, metav1.GetOptions{})
		switch {
		case err == nil:
			identity[what] = string(found.UID)
		case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
			return nil, c.classify(err, "get", dialect.Object{APIVersion: "v1", Kind: "Namespace", Name: name}, where)
		}
	}
	// A user who may get no namespace still knows the server's address, which the path of a kubeconfig does not give.
	if len(identity) == 0 {
		identity["API server"] = c.server
	}
	return identity, nil
}

// HelmInstallation is for dialect.Connection. Helm keeps each revision of a release in a Secret, and each has the time of the first.
func (c *Connection) HelmInstallation(ctx context.Context, namespace, name string) (string, error) {
	if err := c.EnsureSame(ctx, nil, namespace, false); err != nil {
		return "", err
	}
	if err := c.turn(ctx); err != nil {
		return "", err
	}
	where := collection{resource: schema.GroupVersionResource{Version: "v1", Resource: "secrets"}, namespace: namespace}
	revisions, err := c.objects.Resource(where.resource).Namespace(namespace).List(ctx,
		metav1.ListOptions{LabelSelector: labels.Set{"owner": "helm", "name": name}.String(), Limit: 1})
	switch {
	case apierrors.IsForbidden(err), err == nil && len(revisions.Items) == 0:
		return "", nil
	case err != nil:
		return "", c.classify(err, "list", dialect.Object{APIVersion: "v1", Kind: "Secret"}, where)
	}
	record, err := decodeHelmRecord(health.Fields(revisions.Items[0].Object).Part("data").Text("release"))
	if err != nil {
		return "", fmt.Errorf("the Secret %s is no record of a Helm release: %w", redact.Quote(revisions.Items[0].GetName()), err)
	}
	return record.Info.FirstDeployed, nil
}
