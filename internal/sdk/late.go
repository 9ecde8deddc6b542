package sdk

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// A getter's options and properties must be given when it is called, but what they should be is learnt later.
// The functions here give the SDK something that can still be filled in.

// Transformation is the option that gives a resource one transformation.
func Transformation(t pulumi.ResourceTransformation) pulumi.ResourceOption {
	return pulumi.Transformations([]pulumi.ResourceTransformation{t})
}

// LateOption returns an option that does nothing until set is called, which a transformation may do.
//
// A transformation cannot just add an option: each is given the options as they were at first, and the last to answer wins.
// But a Composite keeps the slice that it was made from, and the SDK applies it again after each answer, and at the end.
func LateOption() (option pulumi.ResourceOption, set func(pulumi.ResourceOption)) {
	slot := []pulumi.ResourceOption{pulumi.Composite()}
	return pulumi.Composite(slot...), func(late pulumi.ResourceOption) { slot[0] = late }
}

// LateProps returns the properties of a read, whose values give supplies. That must be called before the read's ID settles,
// which is when the SDK first reads the map. It leaves out those of the keys that are never given, and others may be added.
func LateProps(ctx *pulumi.Context, keys []string) (props pulumi.Map, give func(pulumi.Map)) {
	props = pulumi.Map{}
	resolvers := map[string]func(any){}
	for _, key := range keys {
		props[key], resolvers[key], _ = ctx.NewOutput()
	}
	return props, func(given pulumi.Map) {
		// A later transformation may have copied the outputs above, so they get their values too. But they have no flags by key.
		for key, resolve := range resolvers {
			if v, ok := given[key]; ok {
				resolve(pulumi.ToOutput(v))
			} else {
				resolve(nil)
			}
		}
		for key, v := range given {
			props[key] = v
		}
	}
}

// KeepAlive keeps the run from ending until release is called. The SDK waits for every output of a context, so this makes one.
func KeepAlive(ctx *pulumi.Context) (release func()) {
	_, resolve, _ := ctx.NewOutput()
	return func() { resolve(nil) }
}
