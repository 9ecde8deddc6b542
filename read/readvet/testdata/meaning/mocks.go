package main

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// mocks notes each read, each lookup, and each value that the program shows.
type mocks struct{ lines sync.Map }

var world mocks

func (m *mocks) note(format string, args ...any) { m.lines.Store(fmt.Sprintf(format, args...), true) }

func (m *mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id := args.Name + "-id"
	if args.ReadRPC != nil {
		id = args.ID
		m.note("read %s: id %s, parent %s, provider %s", args.Name, id, args.ReadRPC.GetParent(), args.Provider)
	}
	return id, resource.NewPropertyMapFromMap(map[string]any{
		"name": "name-of-" + id, "peer": "peer-of-" + id, "zone": "west", "arn": "arn-of-" + id,
		"status": map[string]any{"name": "wordpress-1a", "namespace": "blog"},
	}), nil
}

func (m *mocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	m.note("lookup %s: %v", args.Token, args.Args.Mappable())
	return resource.NewPropertyMapFromMap(map[string]any{"arn": "arn-of-" + args.Args["name"].StringValue()}), nil
}

// show notes the value of an output, and whether that is secret.
func show(ctx *pulumi.Context, name string, o pulumi.Input) {
	r, err := internals.UnsafeAwaitOutput(ctx.Context(), pulumi.ToOutput(o))
	world.note("value %s: %v, known %t, secret %t, error %v", name, plain(ctx, r.Value), r.Known, r.Secret, err)
}

// plain spells out a value with its types, and with no addresses.
func plain(ctx *pulumi.Context, v any) string {
	switch v := v.(type) {
	case pulumi.Output:
		r, err := internals.UnsafeAwaitOutput(ctx.Context(), v)
		return fmt.Sprintf("%T(%s, %v)", v, plain(ctx, r.Value), err)
	case []any:
		var parts []string
		for _, part := range v {
			parts = append(parts, plain(ctx, part))
		}
		return fmt.Sprint(parts)
	case *string:
		return "&" + *v
	}
	return fmt.Sprintf("%v(%v)", reflect.TypeOf(v), v)
}

func (m *mocks) print(err error) {
	lines := map[string]bool{}
	for line := range m.lines.Range {
		lines[line.(string)] = true
	}
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		fmt.Println(line)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}
