package reports

import (
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

var logs = pulumi.ID("logs")

func under(ctx *pulumi.Context, site *cloud.Bucket) {
	if !ctx.DryRun() {
		cloud.GetBucket(ctx, "a", site.ID(), nil) // want "depends on ctx.DryRun.*use read.Get, which defers by itself$"
		guardedByItsCaller(ctx)
	}
	if preview := ctx.DryRun(); preview {
		ctx.Export("name", pulumi.String("unknown"))
	} else {
		cloud.GetBucket(ctx, "b", logs, nil) // want "depends on ctx.DryRun.*use read.Get with pulumi.DependsOn of what makes the object"
	}
	switch {
	case ctx.DryRun():
	default:
		cloud.GetBucket(ctx, "c", logs, nil, pulumi.DependsOn([]pulumi.Resource{site})) // want "use read.Get, which defers by itself$"
	}
	cloud.GetBucket(ctx, "d", logs, nil)
}

func guardedByItsCaller(ctx *pulumi.Context) {
	cloud.GetBucket(ctx, "e", logs, nil) // want "depends on ctx.DryRun"
}

func earlyReturn(ctx *pulumi.Context, site *cloud.Bucket, valid bool) error {
	if ctx.DryRun() && !valid {
		return errors.New("invalid")
	}
	cloud.GetBucket(ctx, "a", logs, nil)
	site.Name.ApplyT(func(name string) (*cloud.Bucket, error) {
		if ctx.DryRun() {
			return nil, nil
		}
		return cloud.GetBucket(ctx, "b", pulumi.ID(name), nil) // want "drop the guard and the callback, and give its input to read.Get"
	})
	cloud.GetBucket(ctx, "c", logs, nil)
	if ctx.DryRun() {
		return nil
	}
	_, err := cloud.GetBucket(ctx, "d", logs, nil) // want "depends on ctx.DryRun"
	return err
}

func retries(ctx *pulumi.Context, pauses []time.Duration) (err error) {
	for i := 0; i < 10; i++ {
		if _, err = cloud.GetBucket(ctx, fmt.Sprint("a", i), logs, nil); err == nil { // want "retry loop.*read.Get with read.Wait"
			break
		}
	}
	for _, pause := range pauses {
		args := &cloud.LookupArgs{Name: "logs"}
		cloud.LookupBucket(ctx, args) // want "retry loop.*read.Lookup with read.Wait"
		<-time.After(pause)
	}
	for range 3 {
		if _, err := lookUp(ctx); err == nil {
			return nil
		}
	}
	return err
}

func lookUp(ctx *pulumi.Context) (*cloud.LookupResult, error) {
	return cloud.LookupBucket(ctx, &cloud.LookupArgs{Name: "logs"}) // want "retry loop"
}

func loops(ctx *pulumi.Context, names []string) error {
	for _, name := range names {
		id := pulumi.ID(name)
		if _, err := cloud.GetBucket(ctx, name, id, nil); err != nil {
			continue
		}
		time.Sleep(time.Second)
	}
	for _, name := range names {
		if _, err := cloud.GetBucket(ctx, name, logs, nil); err != nil {
			return err
		}
	}
	for page := ""; ; {
		r, err := cloud.LookupBucket(ctx, &cloud.LookupArgs{Page: page})
		if err != nil || r.Next == "" {
			break
		}
		page = r.Next
	}
	return nil
}

func sleeps(ctx *pulumi.Context, site *cloud.Bucket) {
	slow := site.ID().ApplyT(func(id pulumi.ID) pulumi.ID {
		time.Sleep(time.Minute)
		return id
	}).(pulumi.IDOutput)
	cloud.GetBucket(ctx, "a", slow, nil) // want "after a sleep.*read.Get with read.Wait"
	cloud.GetBucket(ctx, "b", logs, nil)
	if !ctx.DryRun() {
		time.Sleep(time.Minute)
	}
	cloud.GetBucket(ctx, "c", logs, nil)              // want "after a sleep"
	cloud.LookupBucketOutput(ctx, cloud.LookupArgs{}) // want "after a sleep.*read.Lookup with read.Wait"
}
