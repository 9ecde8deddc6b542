package cluster

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/readafter/readafter/internal/e2e/kubernetes"
)

type object = map[string]any

// kind is a sort of object that tests make behind Pulumi's back.
type kind struct {
	apiVersion, name string
	clusterWide      bool
}

var (
	namespaces   = kind{"v1", "Namespace", true}
	configMaps   = kind{"v1", "ConfigMap", false}
	secrets      = kind{"v1", "Secret", false}
	services     = kind{"v1", "Service", false}
	accounts     = kind{"v1", "ServiceAccount", false}
	deployments  = kind{"apps/v1", "Deployment", false}
	claims       = kind{"v1", "PersistentVolumeClaim", false}
	nodes        = kind{"v1", "Node", true}
	jobs         = kind{"batch/v1", "Job", false}
	roles        = kind{"rbac.authorization.k8s.io/v1", "Role", false}
	roleBindings = kind{"rbac.authorization.k8s.io/v1", "RoleBinding", false}
	crds         = kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", true}
	webhooks     = kind{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", true}
	widgets      = kind{"example.com/v1", "Widget", false}
)

func (k kind) resource() schema.GroupVersionResource {
	plural := strings.ToLower(k.name) + "s"
	if strings.HasSuffix(k.name, "s") {
		plural = strings.ToLower(k.name) + "es"
	}
	return must(schema.ParseGroupVersion(k.apiVersion)).WithResource(plural)
}

func (k kind) in(namespace string) dynamic.ResourceInterface {
	if k.clusterWide {
		namespace = ""
	}
	return server.Client.Resource(k.resource()).Namespace(namespace)
}

func (w *world) applyIn(namespace string, k kind, metadata, fields object, subresource ...string) {
	w.t.Helper()
	obj := &unstructured.Unstructured{Object: object{"apiVersion": k.apiVersion, "kind": k.name, "metadata": metadata}}
	maps.Copy(obj.Object, fields)
	_, err := k.in(namespace).Apply(context.Background(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "test", Force: true}, subresource...)
	require.NoError(w.t, err)
}

func (w *world) apply(k kind, metadata, fields object) {
	w.t.Helper()
	w.applyIn(w.ns, k, metadata, fields)
}

func (w *world) setStatus(k kind, name string, status object) {
	w.t.Helper()
	w.applyIn(w.ns, k, object{"name": name}, object{"status": status}, "status")
}

// put makes a ConfigMap with one key, "value".
func (w *world) put(name, value string) {
	w.t.Helper()
	w.apply(configMaps, object{"name": name}, object{"data": object{"value": value}})
}

func (w *world) remove(k kind, name string) error {
	return k.in(w.ns).Delete(context.Background(), name, metav1.DeleteOptions{})
}

func (w *world) list(k kind) []unstructured.Unstructured {
	return must(k.in(w.ns).List(context.Background(), metav1.ListOptions{})).Items
}

// get returns nil if there is no such object.
func (w *world) get(k kind, name string) *unstructured.Unstructured {
	obj, err := k.in(w.ns).Get(context.Background(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return must(obj, err)
}

func (w *world) names(k kind) []string {
	var names []string
	for _, obj := range w.list(k) {
		names = append(names, obj.GetName())
	}
	return names
}

// data returns a key of the ConfigMap that a resource in state manages, from the cluster.
func (w *world) data(resource, key string) string {
	namespace, name, _ := strings.Cut(string(w.Resources()[resource].ID), "/")
	obj := must(configMaps.in(namespace).Get(context.Background(), name, metav1.GetOptions{}))
	value, _, _ := unstructured.NestedString(obj.Object, "data", key)
	return value
}

// serve installs a CRD with a status and no schema.
func (w *world) serve(k kind) {
	r := k.resource()
	w.apply(crds, object{"name": r.GroupResource().String()}, object{"spec": object{
		"group": r.Group, "scope": "Namespaced", "names": object{"kind": k.name, "plural": r.Resource},
		"versions": []any{object{
			"name": r.Version, "served": true, "storage": true, "subresources": object{"status": object{}},
			"schema": object{"openAPIV3Schema": object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		}},
	}})
	for {
		if _, err := k.in(w.ns).List(context.Background(), metav1.ListOptions{}); !apierrors.IsNotFound(err) {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// grant gives the tenant verbs on ConfigMaps in the world's namespace.
func (w *world) grant(verbs ...any) {
	w.apply(roles, object{"name": "tenant"},
		object{"rules": []any{object{"apiGroups": []any{""}, "resources": []any{"configmaps"}, "verbs": verbs}}})
	w.apply(roleBindings, object{"name": "tenant"}, object{
		"roleRef":  object{"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "tenant"},
		"subjects": []any{object{"kind": "User", "name": kubernetes.Tenant}},
	})
}

func condition(name, status, message string, generation int) object {
	return object{"conditions": []any{object{"type": name, "status": status, "message": message, "observedGeneration": int64(generation)}}}
}
