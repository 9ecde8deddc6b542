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
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

type member struct {
	resource pulumi.Resource
	at       dialect.Object
	label    string
}

// rosters has the members of each group by name, so that a call for each of them does not go through them all.
var rosters memo.Beside[pulumi.OutputState, memo.Map[roster, map[string][]member]]

// roster is one view of a group. A plain list of members may grow, so its length counts.
type roster struct {
	of     reflect.Type
	length int
}

// Child waits for the members of group, and returns the one of type R that is wanted.
func Child[R pulumi.Resource](group pulumi.Resource, wanted dialect.Object) (sdk.Value, error) {
	list, err := children(group)
	if err != nil || !list.Known {
		return list, err
	}
	if hasAnyChild(list.V) {
		return standIn[R](wanted)
	}
	view := roster{of: reflect.TypeFor[R]()}
	if v := reflect.ValueOf(list.V); v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		view.length = v.Len()
	}
	byName, err := rosters.Of(group.URN().OutputState).Get(view, func() (map[string][]member, error) {
		members, err := membersOf[R](list.V)
		byName := map[string][]member{}
		for _, m := range members {
			byName[m.at.Name] = append(byName[m.at.Name], m)
		}
		return byName, err
	})
	if err != nil {
		return list, err
	}
	switch found := match(byName[wanted.Name], wanted); len(found) {
	case 1:
		return sdk.Value{V: found[0].resource, Known: true, Deps: []pulumi.Resource{found[0].resource}}, nil
	case 0:
	default:
		return list, fmt.Errorf("several objects fit: %s\n  give the namespace, or a narrower type", listOf(found))
	}
	all, err := membersOf[pulumi.Resource](list.V)
	if err != nil {
		return list, err
	}
	return list, fmt.Errorf("there is no such %v; there is %s", view.of, listOf(all))
}

// children reads the Resources field, which is a list or a map, plain or inside an output.
func children(group pulumi.Resource) (sdk.Value, error) {
	field, ok := value.Field(group, "resources")
	if !ok {
		return sdk.Value{}, errors.New("it has no Resources: pass a ConfigGroup, a ConfigFile or a Chart")
	}
	if _, err := sdk.URN(context.Background(), group); err != nil {
		return sdk.Value{}, err
	}
	list, err := value.At(context.Background(), field, nil)
	if err != nil || list.Known {
		return list, err
	}
	// A remote group is followed as a whole. To follow a local one, such as a v3 Chart, is to wait for all that the program puts
	// under it, which may use the child. Its list is unknown because of its values, and so has their dependencies already.
	remote, err := sdk.IsRemote(group)
	if remote {
		list.Deps = append(list.Deps, group)
	}
	return list, err
}

// membersOf waits for the resources in list that are of type R.
func membersOf[R pulumi.Resource](list any) (members []member, err error) {
	resources, err := value.Resources(list)
	for _, r := range sdk.Distinct(resources) {
		if _, ok := r.(R); !ok {
			continue
		}
		m, err := identify(r)
		if err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	return members, err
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
