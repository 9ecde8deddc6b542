package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
)

// trait is something that few objects have, by which a watch finds the waits that an object concerns. Every object has the zero trait.
type trait struct {
	name, label string
	owner       types.UID
}

func traitsOf(obj metav1.Object) []trait {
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

func keyOf(obj metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
