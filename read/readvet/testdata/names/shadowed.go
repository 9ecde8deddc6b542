package names

import (
	p "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	sky "github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func shadowed(ctx *p.Context, site *sky.Bucket, read bool) {
	site.Name.ApplyT(func(output string) (*sky.Bucket, error) {
		got, err := read, 1
		_, _ = got, err
		return sky.GetBucket(ctx, "a", p.ID(output), nil) // want "sky.GetBucket is inside"
	})
}
