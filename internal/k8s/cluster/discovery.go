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

// groupList is the API server's list of its groups and their versions.
type groupList struct {
	groups []metav1.APIGroup
	at     time.Time
}

// discoveryAge is how long it counts that something is not served. So all the waits together ask at most once in that time.
const discoveryAge = time.Second

// collection is where the objects of one kind in one namespace are served.
type collection struct {
	resource  schema.GroupVersionResource
	namespace string
	// hasStatus is true if the kind has a status that only its controller writes.
	hasStatus bool
}

// errNotServed is for a kind that is served in no version, as when its CRD is not installed or not yet established.
var errNotServed = errors.New("not served")

// collectionOf returns where an object is served, or else errNotServed, a wrongKindError or a fault.
func (c *Connection) collectionOf(at dialect.Object) (collection, error) {
	version, err := schema.ParseGroupVersion(at.APIVersion)
	if err != nil {
		return collection{}, err
	}
	found, err := c.collectionIn(version, at)
	if !errors.Is(err, errNotServed) {
		return found, err
	}
	others, err := c.versionsOf(dialect.GroupsWithObjectsOf(version.Group))
	if err != nil {
		return collection{}, err
	}
	for _, other := range others {
		found, err := c.collectionIn(other, at)
		switch {
		case errors.Is(err, errNotServed):
		// A CRD may have been established since the first question.
		case err != nil || other == version:
			return found, err
		default:
			return collection{}, inOtherVersion(at, other, version.Group)
		}
	}
	return collection{}, c.whyNotServed(version, at)
}

// collectionIn looks for the kind of an object in one version. The answer for a kind that is served is kept.
func (c *Connection) collectionIn(version schema.GroupVersion, at dialect.Object) (collection, error) {
	if cached, ok := c.served.Load(version.String()); ok {
		found, err := cached.(listing).find(version, at)
		if err == nil || time.Since(cached.(listing).at) < discoveryAge {
			return found, err
		}
	}
	fresh, err, _ := c.asking.Do(version.String(), func() (any, error) { return c.discover(version) })
	if err != nil {
		return collection{}, err
	}
	return fresh.(listing).find(version, at)
}

func (l listing) find(version schema.GroupVersion, at dialect.Object) (collection, error) {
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

// discover asks which kinds a version has, and keeps the answer.
func (c *Connection) discover(version schema.GroupVersion) (listing, error) {
	list, err := c.discovery.ServerResourcesForGroupVersion(version.String())
	if err != nil && !apierrors.IsNotFound(err) {
		return listing{}, err
	}
	l := listing{at: time.Now()}
	if list != nil {
		l.resources = list.APIResources
	}
	// The API server's 404 for a version that it lacks is plain text, as a proxy's is. Only the list of groups can confirm it.
	if len(l.resources) == 0 {
		listed, err := c.versionsOf([]string{version.Group})
		if err != nil {
			return listing{}, err
		}
		if version.Group == "" || slices.Contains(listed, version) {
			return listing{}, fmt.Errorf("discovery of %s gave nothing", version)
		}
	}
	c.served.Store(version.String(), l)
	return l, nil
}

// versionsOf returns the versions in which the named groups are served, with the preferred one of each group first.
func (c *Connection) versionsOf(names []string) (all []schema.GroupVersion, err error) {
	list, err := c.groupList()
	if err != nil {
		return nil, err
	}
	for _, group := range list.groups {
		if !slices.Contains(names, group.Name) {
			continue
		}
		for _, v := range group.Versions {
			all = append(all, schema.GroupVersion{Group: group.Name, Version: v.Version})
		}
	}
	return all, nil
}

func (c *Connection) groupList() (*groupList, error) {
	if last := c.groups.Load(); last != nil && time.Since(last.at) < discoveryAge {
		return last, nil
	}
	fresh, err, _ := c.asking.Do("/apis", func() (any, error) {
		var list metav1.APIGroupList
		if err := c.discovery.RESTClient().Get().AbsPath("/apis").Do(context.Background()).Into(&list); err != nil {
			return nil, err
		}
		if len(list.Groups) == 0 {
			return nil, errors.New("discovery of the groups gave nothing")
		}
		fresh := &groupList{list.Groups, time.Now()}
		c.groups.Store(fresh)
		return fresh, nil
	})
	if err != nil {
		return nil, err
	}
	return fresh.(*groupList), nil
}

// HasStatus reports whether a kind has a status that only its controller writes.
func (c *Connection) HasStatus(kind dialect.Object) (bool, error) {
	where, err := c.collectionOf(kind)
	if err != nil {
		return false, c.classify(err, "get", kind, where)
	}
	return where.hasStatus, nil
}
