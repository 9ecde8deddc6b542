package read_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/deps"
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

func ExampleChangesWith() {
	world := readtest.New(nil)
	err := world.Up(func(ctx *pulumi.Context) error {
		site := newBucket(ctx, "site")
		// A preview reads the logs behind any update of the site that leaves its value alone.
		_, err := read.Get(ctx, getBucket, "logs", pulumi.String("site-logs"), read.ChangesWith(site, "value"))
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

func ExampleNotYet() {
	never := func(context.Context, string) (string, error) { return "", read.NotYet("not indexed") }
	fmt.Println(readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		read.Func(ctx, never, "host", pulumi.String("site"), read.Wait(time.Minute))
		return nil
	}))
	// Output:
	// waiting for RPCs: read "host": timed out after 1m0s waiting for the lookup to succeed
	//   last reason: not indexed
	//   check what makes it, or raise read.Wait
}

func ExampleRetryIf() {
	errBusy, tries := errors.New("busy"), 0
	search := func(context.Context, string) (int, error) {
		if tries++; tries < 3 {
			return 0, errBusy
		}
		return tries, nil
	}
	fmt.Println(readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		read.Func(ctx, search, "host", pulumi.String("site"), read.RetryIf(func(err error) bool { return errors.Is(err, errBusy) }))
		return nil
	}), tries)
	// Output: <nil> 3
}

func ExampleLookup() {
	// It stands for a generated function, such as ec2.LookupVpcOutput.
	lookupBucket := func(ctx *pulumi.Context, args pulumi.StringMap, opts ...pulumi.InvokeOption) pulumi.StringMapOutput {
		return ctx.InvokeOutput("cloud:index:getBucket", args, pulumi.StringMapOutput{},
			pulumi.InvokeOutputOptions{InvokeOptions: opts}).(pulumi.StringMapOutput)
	}
	world := readtest.New(nil).Script("logs", readtest.AppearsOnTry(2))
	err := world.Up(func(ctx *pulumi.Context) error {
		args := pulumi.StringMap{"name": pulumi.Sprintf("%s-logs", newBucket(ctx, "site").Value)}
		ctx.Export("logs", read.Lookup(ctx, lookupBucket, "logs", args, read.Wait(time.Minute)))
		return nil
	})
	fmt.Println(err, world.Tries("logs"))
	// Output: <nil> 2
}

func ExampleKeep() {
	world := readtest.New(nil).Script("first", readtest.Objects(map[string]any{"value": "opensesame"}))
	_ = world.Up(func(ctx *pulumi.Context) error {
		value := read.Keep(ctx, getBucket, "first", pulumi.String("setup"), func(b *mocks.Resource) pulumi.StringOutput { return b.Value })
		value.ApplyT(func(v string) (int, error) { return fmt.Println(v) })
		return nil
	})
	// Output: opensesame
}

func ExampleKeepers() {
	world := readtest.New(nil).Script("first", readtest.Objects(map[string]any{"value": "opensesame"}))
	_ = world.Up(func(ctx *pulumi.Context) error {
		// A bucket shows no UID, so the program says which life this is.
		site, life := newBucket(ctx, "site"), pulumi.String("1")
		value := read.Keep(ctx, getBucket, "first", site.Value, func(b *mocks.Resource) pulumi.StringOutput { return b.Value }, read.Keepers(life))
		value.ApplyT(func(v string) (int, error) { return fmt.Println(v) })
		return nil
	})
	// Output: opensesame
}

func ExampleWithState() {
	inEurope := read.WithState(getBucket, pulumi.Input(pulumi.Map{"value": pulumi.String("eu")}))
	_ = readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		logs, err := read.Get(ctx, inEurope, "logs", pulumi.String("site-logs"))
		logs.Value.ApplyT(func(v string) (int, error) { return fmt.Println(v) })
		return err
	})
	// Output: eu
}

func ExampleSettled() {
	_ = readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		// The preview that creates the bucket has this unknown, whatever the provider guesses.
		name := read.Settled(ctx, newBucket(ctx, "site").Value)
		name.ApplyT(func(v string) (int, error) { return fmt.Println(v) })
		return nil
	})
	// Output: site
}

func ExampleOnlyOnUp() {
	world := readtest.New(nil)
	err := world.Preview(func(ctx *pulumi.Context) error {
		_, err := read.Get(ctx, getBucket, "logs", pulumi.String("site-logs"), read.OnlyOnUp())
		return err
	})
	fmt.Println(err, world.Deferred("logs"))
	// Output: <nil> true
}

func ExampleProgram() {
	errSettings := errors.New("the settings are wrong")
	err := readtest.New(nil).Up(read.Program(func(*pulumi.Context) error {
		return errSettings // Any read that waits ends now.
	}))
	fmt.Println(errors.Is(err, errSettings))
	// Output: true
}

// Mocks run no condition, so this is compiled only.
func ExampleUntil() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		resolves := func(ctx context.Context, bucket read.Target) error {
			if _, err := net.DefaultResolver.LookupHost(ctx, bucket.ID+".example.com"); err != nil {
				return read.NotYet("its name does not resolve")
			}
			return nil
		}
		_, err := read.Get(ctx, getBucket, "logs", pulumi.String("site-logs"), read.Until(resolves))
		return err
	})
}

// Mocks update nothing, so this is compiled only.
func ExampleTracked() {
	pulumi.Run(read.Tracked(func(ctx *pulumi.Context) error {
		site := newBucket(ctx, "site")
		_, err := read.Get(ctx, getBucket, "live", site.ID()) // A preview that updates site defers it.
		return err
	}))
}

func ExampleTrackUpdates() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		track, err := read.TrackUpdates(ctx)
		if err != nil {
			return err
		}
		_, err = read.Get(ctx, getBucket, "live", newBucket(ctx, "site").ID(), track)
		return err
	})
}

// certificate and lookupCertificate stand for a provider's generated lookup, and the type of its result.
type certificate struct {
	Status string `pulumi:"status"`
}

func lookupCertificate(_ *pulumi.Context, _ string, _ ...pulumi.InvokeOption) certificateOutput {
	return output.To[certificateOutput](output.Known(certificate{"ISSUED"}))
}

type certificateOutput struct{ *pulumi.OutputState }

func (certificateOutput) ElementType() reflect.Type { return reflect.TypeFor[certificate]() }

func ExampleTryLookup() {
	world := readtest.New(nil).Script("site", readtest.Never())
	fmt.Println(world.Up(func(ctx *pulumi.Context) error {
		found := read.TryLookup[certificate](ctx, lookupCertificate, "site", "example.com")
		output.Apply(found, func(c *certificate) (int, error) { return fmt.Println("found:", c != nil) })
		return nil
	}))
	// Output:
	// found: false
	// <nil>
}

func ExampleAbsentIf() {
	isUnknownSite := func(err error) bool { return strings.HasSuffix(err.Error(), "E1042: unknown site") }
	world := readtest.New(nil).Script("site", func(int) error { return errors.New("E1042: unknown site") })
	fmt.Println(world.Up(func(ctx *pulumi.Context) error {
		found := read.TryLookup[certificate](ctx, lookupCertificate, "site", "example.com", read.AbsentIf(isUnknownSite))
		output.Apply(found, func(c *certificate) (int, error) { return fmt.Println("found:", c != nil) })
		return nil
	}))
	// Output:
	// found: false
	// <nil>
}

func ExampleWhen() {
	world := readtest.New(nil).Script("site", readtest.Results(certificate{"PENDING_VALIDATION"}, certificate{"ISSUED"}))
	err := world.Up(func(ctx *pulumi.Context) error {
		read.Lookup(ctx, lookupCertificate, "site", "example.com", read.When(func(c certificate) error {
			if c.Status != "ISSUED" {
				return read.NotYet("it is " + c.Status)
			}
			return nil
		}))
		return nil
	})
	fmt.Println(err, world.Tries("site"))
	// Output: <nil> 2
}

func ExampleEvery() {
	world := readtest.New(nil).Script("logs", readtest.Never())
	_ = world.Up(func(ctx *pulumi.Context) error {
		_, err := read.Get(ctx, getBucket, "logs", pulumi.String("site-logs"), read.Wait(time.Minute), read.Every(25*time.Second))
		return err
	})
	fmt.Println(world.Tries("logs"))
	// Output: 3
}

func ExampleGone() {
	world := readtest.New(nil).Script("old", readtest.GoneOnTry(3))
	err := world.Up(func(ctx *pulumi.Context) error {
		gone := read.Gone(ctx, getBucket, "old", pulumi.String("site-2019"))
		mocks.NewOfType(ctx, "cloud:index:Bucket", "site", nil, deps.On(gone))
		return nil
	})
	fmt.Println(err, world.Tries("old"))
	// Output: <nil> 3
}
