package k8s

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
)

// trait is something that few objects have, by which a wait finds its own among many. Every object has the zero trait.
type trait struct {
	name, label string
	owner       types.UID
}

func traitsOf(obj *unstructured.Unstructured) []trait {
	all := []trait{{}, {name: obj.GetName()}}
	for _, owner := range obj.GetOwnerReferences() {
		all = append(all, trait{owner: owner.UID})
	}
	for key, v := range obj.GetLabels() {
		all = append(all, trait{label: key + "=" + v})
	}
	return all
}

// traitsFor returns traits that every object has which matches s.
func traitsFor(s labels.Selector) (all []trait) {
	requirements, _ := s.Requirements()
	for _, r := range requirements {
		if op := r.Operator(); r.Values().Len() == 1 && (op == selection.Equals || op == selection.DoubleEquals || op == selection.In) {
			all = append(all, trait{label: r.Key() + "=" + r.Values().List()[0]})
		}
	}
	return all
}

// index has objects by each of their traits. No one changes an object in it.
type index map[trait]map[types.NamespacedName]*unstructured.Unstructured

// put adds, replaces or deletes an object, and returns the traits that it had or has.
func (x index) put(obj *unstructured.Unstructured, deleted bool) (touched []trait) {
	id := types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
	if old := x[trait{}][id]; old != nil {
		touched = traitsOf(old)
		for _, t := range touched {
			delete(x[t], id)
		}
	}
	now := traitsOf(obj)
	for _, t := range now {
		if deleted {
			break
		}
		if x[t] == nil {
			x[t] = map[types.NamespacedName]*unstructured.Unstructured{}
		}
		x[t][id] = obj
	}
	return append(touched, now...)
}

func (x index) with(t trait) []*unstructured.Unstructured { return slices.Collect(maps.Values(x[t])) }
