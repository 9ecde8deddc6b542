package ids

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func constants(ctx *pulumi.Context, name string) {
	cloud.GetBucket(ctx, "a", pulumi.ID("logs"), nil)
	cloud.GetBucket(ctx, "b", pulumi.ID(name+ctx.Stack()), nil)
	var id pulumi.IDInput = pulumi.ID("logs")
	cloud.GetBucket(ctx, "c", id, nil)
	byConstant(ctx, pulumi.ID("logs"))
	cloud.GetRegion(ctx, "d", pulumi.ID("logs").ToIDOutput(), nil)
}

func byConstant(ctx *pulumi.Context, id pulumi.IDInput) (*cloud.Bucket, error) {
	return cloud.GetBucket(ctx, "e", id, nil)
}

func direct(ctx *pulumi.Context, site *cloud.Bucket, opts ...pulumi.ResourceOption) {
	cloud.GetBucket(ctx, "a", site.ID(), nil)                                                        // want "cloud.GetBucket forgets where its ID comes from.*use read.Get$"
	cloud.Fetch(ctx, "b", site.ID().ToIDOutput(), nil, opts...)                                      // want "cloud.Fetch forgets"
	cloud.GetBucket(ctx, "c", site.ID(), (*cloud.BucketState)(nil), pulumi.Parent(site))             // want "forgets"
	cloud.GetBucket(ctx, "d", site.ID(), &cloud.BucketState{Region: site.Name /* moves */}, opts...) // want "forgets"
	get := cloud.GetBucket
	get(ctx, "e", site.ID(), nil) // want "forgets"
}

func layouts(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.GetBucket( // want "forgets"
		ctx,       // the context
		"a",       // the name
		site.ID(), // the ID, with a comma
		nil,       // no state
		pulumi.Parent(site),
	)
	cloud.GetBucket( // want "forgets"
		ctx,
		"b",
		site.ID(),
		nil,
	)
	cloud.GetBucket(ctx, "c", site.ID(), // want "forgets"
		nil)
	cloud.GetBucket(ctx, "d", site.ID() /* one, */, nil /* two */, pulumi.Parent(site)) // want "forgets"
	cloud.GetBucket(ctx, "e", site.ID(), &cloud.BucketState{                            // want "forgets"
		Region: site.Name, // the same region
	})
}

// toID serves nothing else, so it goes.
func toID(s pulumi.StringInput) pulumi.IDOutput {
	return s.ToStringOutput().ApplyT(func(s string) pulumi.ID { return pulumi.ID(s) }).(pulumi.IDOutput)
}

// asID has another use.
func asID(s pulumi.StringOutput) pulumi.IDOutput {
	return s.ApplyT(func(s string) (pulumi.ID, error) { return pulumi.ID(s), nil }).(pulumi.IDOutput)
}

// testedID has one in a file that is not compiled here.
func testedID(s pulumi.StringOutput) pulumi.IDOutput { return asID(s) }

func inDefault(s pulumi.StringOutput) pulumi.IDOutput {
	return s.ApplyT(func(s string) pulumi.ID { return pulumi.ID("default/" + s) }).(pulumi.IDOutput)
}

func conversions(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.GetBucket(ctx, "a", toID(site.Name), nil)                                                                        // want "forgets"
	cloud.GetBucket(ctx, "b", asID(site.Name), nil)                                                                        // want "forgets"
	cloud.GetBucket(ctx, "c", testedID(site.Name), nil)                                                                    // want "forgets"
	cloud.GetBucket(ctx, "d", inDefault(site.Name), nil)                                                                   // want "forgets"
	cloud.GetBucket(ctx, "e", site.Peer.ApplyT(func(s *string) pulumi.ID { return pulumi.ID(*s) }).(pulumi.IDOutput), nil) // want "forgets"

	twice := toID(pulumi.Sprintf("%s-logs", site.Name))
	cloud.GetBucket(ctx, "f", twice, nil) // want "forgets"
	cloud.GetBucket(ctx, "g", twice, nil) // want "forgets"

	imported := asID(site.Name)
	cloud.GetBucket(ctx, "h", imported, nil) // want "forgets"
	cloud.NewBucket(ctx, "i", nil, pulumi.Import(imported))

	commented := site.Name.ApplyT(func(s string) pulumi.ID {
		return pulumi.ID(s) // Names are IDs.
	}).(pulumi.IDOutput)
	cloud.GetBucket(ctx, "j", commented, nil) // want "forgets"
}

func helpers(ctx *pulumi.Context, site *cloud.Bucket) {
	byID(ctx, pulumi.ID("logs"))
	byID(ctx, site.ID())
	protected(ctx, "a", site.ID(), nil) // want "protected forgets.*use read.Get$"
	careless(ctx, "b", site.ID(), nil)  // want "no fix, because this may not be a generated getter"
}

func byID(ctx *pulumi.Context, id pulumi.IDInput) (*cloud.Bucket, error) {
	return cloud.GetBucket(ctx, "a", id, nil) // want "forgets"
}

func protected(ctx *pulumi.Context, name string, id pulumi.IDInput, state *cloud.BucketState, opts ...pulumi.ResourceOption) (*cloud.Bucket, error) {
	return cloud.GetBucket(ctx, name, id, state, append(opts, pulumi.Protect(true))...)
}

func careless(ctx *pulumi.Context, name string, id pulumi.IDInput, state *cloud.BucketState, _ ...pulumi.ResourceOption) (*cloud.Bucket, error) {
	return cloud.GetBucket(ctx, name, id, state)
}

type Site struct {
	pulumi.ResourceState
	Logs *cloud.Bucket
}

type SiteArgs struct{ Logs pulumi.IDInput }

func NewSite(ctx *pulumi.Context, name string, args *SiteArgs, opts ...pulumi.ResourceOption) (s *Site, err error) {
	s = &Site{}
	if err := ctx.RegisterComponentResource("my:index:Site", name, s, opts...); err != nil {
		return nil, err
	}
	s.Logs, err = cloud.GetBucket(ctx, name+"-logs", args.Logs, nil, pulumi.Parent(s)) // want "forgets"
	return s, err
}

func unsure(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.GetBucket(ctx, "a", asID(pulumi.ToSecret(site.Name).(pulumi.StringOutput)), nil) // want "no fix, because the ID is secret"
	var name string
	site.Name.ApplyT(func(s string) int {
		name = s
		return 0
	})
	cloud.GetBucket(ctx, "b", pulumi.ID(name), nil) // want "has an ID that a callback assigns.*no fix"
}
