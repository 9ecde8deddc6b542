package read_test

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readtest"
)

// getBucket and newBucket stand for a provider's generated functions.
var getBucket = mocks.Getter("cloud:index:Bucket")

func newBucket(ctx *pulumi.Context, name string) *mocks.Resource {
	return mocks.NewOfType(ctx, "cloud:index:Bucket", name, pulumi.Map{"value": pulumi.String(name)})
}

func ExampleGet() {
	world := readtest.New(nil)
	err := world.Up(func(ctx *pulumi.Context) error {
		site := newBucket(ctx, "site")
		_, err := read.Get(ctx, getBucket, "logs", pulumi.Sprintf("%s-logs", site.Value))
		return err
	})
	fmt.Println(err, world.Edges("logs"))
	// Output: <nil> [site]
}

func ExampleAfter() {
	world := readtest.New(nil)
	err := world.Up(func(ctx *pulumi.Context) error {
		site := newBucket(ctx, "site")
		read.After(ctx, site.Value, func(ctx *pulumi.Context, name string) (pulumi.StringOutput, error) {
			logs, err := read.Get(ctx, getBucket, "logs", pulumi.String(name+"-logs"))
			if err != nil {
				return pulumi.StringOutput{}, err
			}
			return logs.Value, nil
		})
		return nil
	})
	fmt.Println(err, world.Edges("logs"))
	// Output: <nil> [site]
}

func ExampleWait() {
	world := readtest.New(nil).Script("logs", readtest.Never())
	fmt.Println(world.Up(func(ctx *pulumi.Context) error {
		_, err := read.Get(ctx, getBucket, "logs", pulumi.String("site-logs"), read.Wait(time.Minute))
		return err
	}))
	// Output:
	// waiting for RPCs: read "logs" (cloud:index:Bucket "site-logs"): timed out after 1m0s waiting for it to be ready
	//   last reason: not found
	//   check what makes it, or raise read.Wait
}

func ExampleFind() {
	world := readtest.New(nil).Script("old", readtest.Never())
	fmt.Println(world.Up(func(ctx *pulumi.Context) error {
		output.Apply(read.Find(ctx, getBucket, "old", pulumi.String("site")), func(b *mocks.Resource) (int, error) {
			return fmt.Println("found:", b != nil)
		})
		return nil
	}))
	// Output:
	// found: false
	// <nil>
}

func ExampleFunc() {
	tries := 0
	search := func(_ context.Context, name string) (string, error) {
		if tries++; tries < 3 {
			return "", read.NotYet("not indexed")
		}
		return name + ".example.com", nil
	}
	fmt.Println(readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		host := read.Func(ctx, search, "host", newBucket(ctx, "site").Value, read.Wait(time.Minute))
		output.Apply(host, func(host string) (int, error) { return fmt.Println(host, "on try", tries) })
		return nil
	}))
	// Output:
	// site.example.com on try 3
	// <nil>
}
