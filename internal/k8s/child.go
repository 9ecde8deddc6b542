package k8s

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

type member struct {
	resource pulumi.Resource
	at       dialect.Object
	label    string
}

// Child waits for the members of group, and returns the one of type R that is wanted.
func Child[R pulumi.Resource](group pulumi.Resource, wanted dialect.Object) (sdk.Value, error) {
	list, resources, err := children(group)
	if err != nil || !list.Known {
		return list, err
	}
	others, candidates := []pulumi.Resource{}, []member{}
	for _, r := range resources {
		if _, ok := r.(R); !ok {
			others = append(others, r)
			continue
		}
		m, err := identify(r)
		if err != nil {
			return list, err
		}
		candidates = append(candidates, m)
	}
	switch found := match(candidates, wanted); len(found) {
	case 1:
		return sdk.Value{V: found[0].resource, Known: true, Deps: []pulumi.Resource{found[0].resource}}, nil
	case 0:
	default:
		return list, fmt.Errorf("several objects fit: %s\n  give the namespace, or a narrower type", listOf(found))
	}
	for _, r := range others {
		m, err := identify(r)
		if err != nil {
			return list, err
		}
		candidates = append(candidates, m)
	}
	return list, fmt.Errorf("there is no such %v; there is %s", reflect.TypeFor[R](), listOf(candidates))
}

// children reads the Resources field, which is a list or a map, plain or inside an output.
func children(group pulumi.Resource) (sdk.Value, []pulumi.Resource, error) {
	field, ok := value.Field(group, "resources")
	if !ok {
		return sdk.Value{}, nil, errors.New("it has no Resources: pass a ConfigGroup, a ConfigFile or a Chart")
	}
	list, err := value.At(context.Background(), field, nil)
	if err != nil || !list.Known {
		list.Deps = append(list.Deps, group)
		return list, nil, err
	}
	resources, err := value.Resources(list.V)
	return list, sdk.Distinct(resources), err
}

// identify names a member by its metadata. Where that is unknown or secret it uses
// the Pulumi name, which groups make from the manifest: [prefix:][namespace/]name.
func identify(r pulumi.Resource) (member, error) {
	urn, err := sdk.URN(context.Background(), r)
	if err != nil {
		return member{}, err
	}
	namespace, own, err := Locate(r)
	at, flags := Join(namespace, own)
	if err != nil || !flags.Known || flags.Secret {
		name := urn.Name()
		if strings.Contains(string(urn.QualifiedType()), "yaml/v2:") || strings.Contains(string(urn.QualifiedType()), "helm.sh/v4:") {
			name = name[strings.Index(name, ":")+1:]
		}
		at.Namespace, at.Name = splitID(name)
	}
	return member{r, at, fmt.Sprintf("%s %s", urn.Type().Name(), at.ID())}, nil
}

// match returns the members that fit best.
func match(members []member, wanted dialect.Object) []member {
	isDefault := func(namespace string) bool { return namespace == "" || namespace == "default" }
	for _, fits := range []func(namespace string) bool{
		func(namespace string) bool { return namespace == wanted.Namespace },
		func(namespace string) bool { return isDefault(namespace) && isDefault(wanted.Namespace) },
		func(string) bool { return wanted.Namespace == "" },
	} {
		found := slices.DeleteFunc(slices.Clone(members), func(m member) bool {
			return m.at.Name != wanted.Name || !fits(m.at.Namespace)
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func listOf(members []member) string {
	var all []string
	for _, m := range members {
		all = append(all, m.label)
	}
	return redact.List(all)
}
