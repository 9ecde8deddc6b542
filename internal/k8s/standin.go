package k8s

import (
	"context"
	"path"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/sdk"
)

// hasAnyChild reports whether list is what readtest gives a group that it has no mock for.
func hasAnyChild(list any) bool {
	return reflect.DeepEqual(list, []any{dialect.AnyChild})
}

// anyObject is a stand-in for an object of no particular Go type.
type anyObject struct {
	pulumi.CustomResourceState
	Metadata pulumi.MapOutput `pulumi:"metadata"`
}

// standIn returns a resource of type R that has the wanted name and namespace, and belongs to no run.
func standIn[R pulumi.Resource](wanted dialect.Object) (sdk.Value, error) {
	var r pulumi.Resource = &anyObject{}
	wanted.APIVersion, wanted.Kind = "v1", "Object"
	if t := reflect.TypeFor[R](); t.Kind() == reflect.Pointer {
		r = reflect.New(t.Elem()).Interface().(R)
		// A generated type lies in a package such as kubernetes/apps/v1.
		group, version := path.Split(t.Elem().PkgPath())
		wanted.APIVersion, wanted.Kind = path.Join(path.Base(group), version), t.Elem().Name()
	}
	scratch, err := pulumi.NewContext(context.Background(), pulumi.RunInfo{Project: "project", Stack: "stack", Mocks: standInMocks{wanted}})
	if err == nil {
		err = scratch.RegisterResource(wanted.Token(), wanted.ID(), nil, r)
	}
	return sdk.Value{V: r, Known: true, Deps: []pulumi.Resource{r}}, err
}

type standInMocks struct{ at dialect.Object }

func (standInMocks) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (m standInMocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return m.at.ID(), resource.NewPropertyMapFromMap(dialect.Of(args.TypeToken).Stage(args.TypeToken, m.at.ID(), nil)), nil
}
