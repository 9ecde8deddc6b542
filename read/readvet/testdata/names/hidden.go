package names

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
	. "github.com/readafter/readafter/read/readvet/testdata/cloud"
)

var _ = read.OnlyOnUp

func hidden(ctx *pulumi.Context, read *Bucket) {
	GetBucket(ctx, "a", read.ID(), nil) // want "GetBucket forgets"
}

func visible(ctx *pulumi.Context, site *Bucket) {
	GetBucket(ctx, "b", site.ID(), nil) // want "GetBucket forgets"
}
