package reports

import (
	"fmt"
	"log"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func createsOnAMiss(ctx *pulumi.Context) (*cloud.Bucket, error) {
	a, err := cloud.GetBucket(ctx, "a", logs, nil) // want "the branch for a missing object never runs.*use read.Find.*the second up deletes"
	if err != nil {
		a, err = cloud.NewBucket(ctx, "a", nil)
	}
	b, _ := cloud.GetBucket(ctx, "b", logs, nil) // want "use read.Find"
	if b == nil {
		return cloud.NewBucket(ctx, "b", nil)
	}
	if c, err := cloud.GetBucket(ctx, "c", a.ID(), nil); err == nil && c != nil { // want "use read.Find"
		return c, nil
	}
	return cloud.NewBucket(ctx, "c", nil)
}

func defaults(ctx *pulumi.Context) (pulumi.StringInput, error) {
	var name pulumi.StringInput = pulumi.String("none")
	if a, err := cloud.GetBucket(ctx, "a", logs, nil); err == nil { // want "use read.Find"
		name = a.Name
	}
	b, err := read.Get(ctx, cloud.GetBucket, "b", logs) // want "use read.Find"
	exists := err == nil
	if exists {
		ctx.Export("b", b.Name)
	} else {
		ctx.Export("b", name)
	}
	c, err := fetch(ctx)
	if err != nil {
		if strings.Contains(err.Error(), "not found") {
			return pulumi.String("none"), nil
		}
		return nil, err
	}
	return c.Name, nil
}

func fetch(ctx *pulumi.Context) (*cloud.Bucket, error) {
	return cloud.GetBucket(ctx, "c", logs, nil) // want "use read.Find"
}

func givesUp(ctx *pulumi.Context, errs []error) (*cloud.Bucket, error) {
	a, err := cloud.GetBucket(ctx, "a", logs, nil)
	if err != nil || a == nil {
		return nil, fmt.Errorf("a: %w", err)
	}
	if _, err = cloud.GetBucket(ctx, "b", logs, nil); err != nil {
		errs = append(errs, err)
	}
	if _, err = cloud.GetBucket(ctx, "c", logs, nil); err != nil {
		log.Fatal(errs)
	}
	if _, err = cloud.NewBucket(ctx, "d", nil); err != nil {
		return cloud.NewBucket(ctx, "e", nil)
	}
	f, err := cloud.GetBucket(ctx, "f", logs, nil)
	if err == nil {
		a = f
	}
	return a, err
}

func createsAfterTheBlock(ctx *pulumi.Context, id string) (*cloud.Bucket, error) {
	if id != "" {
		old, err := cloud.GetBucket(ctx, "old", pulumi.ID(id), nil) // want "use read.Find"
		if err == nil {
			return old, nil
		}
		log.Print(err)
	}
	return cloud.NewBucket(ctx, "new", nil)
}

func createsAfterTheElse(ctx *pulumi.Context) error {
	if old, err := cloud.GetBucket(ctx, "old", logs, nil); err == nil { // want "use read.Find"
		log.Print(old)
		return nil
	} else {
		log.Print(err)
	}
	_, err := cloud.NewBucket(ctx, "new", nil)
	return err
}

func adoptsOrCreates(ctx *pulumi.Context, id string) (*cloud.Bucket, error) {
	if id != "" {
		old, err := cloud.GetBucket(ctx, "old", pulumi.ID(id), nil)
		if err == nil {
			return old, nil
		}
		return nil, err
	}
	return cloud.NewBucket(ctx, "new", nil)
}
