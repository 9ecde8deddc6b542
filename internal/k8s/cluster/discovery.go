package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readafter/readafter/internal/dialect"
)

// listing is the API server's list of the kinds that it serves in one apiVersion.
type listing struct {
	resources []metav1.APIResource
	at        time.Time
}

// collection is where the objects of one kind in one namespace are served.
type collection struct {
	resource  schema.GroupVersionResource
	namespace string
	// hasStatus is true if the kind has a status that only its controller writes.
	hasStatus bool
}

// errNotServed is for a kind whose CRD is not installed or not yet established.
var errNotServed = errors.New("not served")

func (c *Connection) collectionOf(at dialect.Object) (collection, error) {
	version, err := schema.ParseGroupVersion(at.APIVersion)
	if err != nil {
		return collection{}, err
	}
	find := func(l listing) (collection, error) {
		for _, r := range l.resources {
			if r.Kind != at.Kind || strings.Contains(r.Name, "/") {
				continue
			}
			found := collection{resource: version.WithResource(r.Name)}
			found.hasStatus = slices.ContainsFunc(l.resources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" })
			if r.Namespaced {
				found.namespace = cmp.Or(at.Namespace, metav1.NamespaceDefault)
			}
			return found, nil
		}
		return collection{}, errNotServed
	}
	// The answer for a kind that is served is kept. For a kind that is not, all the waits together ask at most once a second.
	if cached, ok := c.served.Load(at.APIVersion); ok {
		if found, err := find(cached.(listing)); err == nil || time.Since(cached.(listing).at) < time.Second {
			return found, err
		}
	}
	fresh, err, _ := c.asking.Do(at.APIVersion, func() (any, error) {
		list, err := c.discovery.ServerResourcesForGroupVersion(at.APIVersion)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		l := listing{at: time.Now()}
		if list != nil {
			l.resources = list.APIResources
		}
		if len(l.resources) == 0 {
			if err := c.confirmUnserved(version); err != nil {
				return nil, err
			}
		}
		c.served.Store(at.APIVersion, l)
		return l, nil
	})
	if err != nil {
		return collection{}, err
	}
	return find(fresh.(listing))
}

// confirmUnserved asks for the list of groups. The API server's 404 for a group that it lacks is plain text, as a proxy's is.
func (c *Connection) confirmUnserved(version schema.GroupVersion) error {
	var list metav1.APIGroupList
	if err := c.discovery.RESTClient().Get().AbsPath("/apis").Do(context.Background()).Into(&list); err != nil {
		return err
	}
	listed := slices.ContainsFunc(list.Groups, func(g metav1.APIGroup) bool {
		return slices.ContainsFunc(g.Versions, func(v metav1.GroupVersionForDiscovery) bool { return v.GroupVersion == version.String() })
	})
	if listed || version.Group == "" || len(list.Groups) == 0 {
		return fmt.Errorf("discovery of %s gave nothing", version)
	}
	return nil
}

// HasStatus reports whether a kind has a status that only its controller writes.
func (c *Connection) HasStatus(kind dialect.Object) (bool, error) {
	where, err := c.collectionOf(kind)
	if err != nil {
		return false, c.classify(err, "get", kind, where)
	}
	return where.hasStatus, nil
}
