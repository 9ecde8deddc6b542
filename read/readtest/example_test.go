package readtest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readtest"
)

func ExampleNew() {
	fmt.Println(readtest.New(mocks.Echo{}).Up(program)) // Pass your own mocks, or nil.
	// Output: <nil>
}

func ExampleAppearsOnTry() {
	world := readtest.New(nil).Script("tls", readtest.AppearsOnTry(5))
	fmt.Println(world.Up(program), world.Tries("tls"))
	// Output: <nil> 5
}

func ExampleNever() {
	err := readtest.New(nil).Script("tls", readtest.Never()).Up(program)
	fmt.Println(strings.Split(err.Error(), "\n")[1])
	// Output: last reason: not found
}

func ExampleNotReady() {
	err := readtest.New(nil).Script("tls", readtest.NotReady("Ready=False")).Up(program)
	fmt.Println(strings.Split(err.Error(), "\n")[1])
	// Output: last reason: Ready=False
}

func ExampleDenied() {
	fmt.Println(errors.Is(readtest.New(nil).Script("tls", readtest.Denied()).Up(program), readtest.ErrDenied))
	// Output: true
}

func ExampleObjects() {
	world := readtest.New(nil).Script("tls", readtest.Objects(nil, map[string]any{}, map[string]any{"stringData": map[string]any{"key": "k"}}))
	fmt.Println(world.Up(program), world.Tries("tls"))
	// Output: <nil> 3
}

func ExampleWorld_Script() {
	world := readtest.New(nil).Script("tls", func(try int) error {
		if try == 1 {
			return read.NotYet("still issuing")
		}
		return nil
	})
	fmt.Println(world.Up(program), world.Tries("tls"))
	// Output: <nil> 2
}

func ExampleWorld_Up() {
	configured := func(info *pulumi.RunInfo) { info.Config = map[string]string{"app:size": "small"} }
	_ = readtest.New(nil).Up(func(ctx *pulumi.Context) error {
		fmt.Println(ctx.GetConfig("app:size"))
		return nil
	}, configured)
	// Output: small true
}

func ExampleWorld_Preview() {
	fmt.Println(readtest.New(nil).Script("tls", readtest.Never()).Preview(program))
	// Output: <nil>
}

func ExampleWorld_Deferred() {
	world := readtest.New(nil).Script("tls", readtest.Never())
	_ = world.Preview(program)
	fmt.Println(world.Deferred("tls"))
	// Output: true
}

func ExampleWorld_Edges() {
	world := readtest.New(nil)
	_ = world.Up(program)
	fmt.Println(world.Edges("tls"))
	// Output: [sealed]
}

func ExampleWorld_Tries() {
	world := readtest.New(nil).Script("tls", readtest.Denied())
	_ = world.Up(program)
	fmt.Println(world.Tries("tls"))
	// Output: 1
}

func ExampleResults() {
	world := readtest.New(nil).Script("replicas", readtest.Results(1, 2, 3))
	err := world.Up(func(ctx *pulumi.Context) error {
		count := func(context.Context, string) (int, error) { return 0, errors.New("a unit test has no service to ask") }
		read.Func(ctx, count, "replicas", pulumi.String("db"), read.When(func(n int) error {
			if n < 3 {
				return read.NotYet("too few")
			}
			return nil
		}))
		return nil
	})
	fmt.Println(err, world.Tries("replicas"))
	// Output: <nil> 3
}

func ExampleGoneOnTry() {
	world := readtest.New(nil).Script("old", readtest.GoneOnTry(2))
	err := world.Preview(func(ctx *pulumi.Context) error {
		read.Gone(ctx, mocks.Getter("cloud:index:Bucket"), "old", pulumi.String("site-2019"))
		return nil
	})
	fmt.Println(err, world.Deferred("old"))
	// Output: <nil> true
}

// database reads a password that only one value of a release can change, and keeps the first one, whose Secret does not last.
func database(ctx *pulumi.Context) error {
	db := mocks.NewOfType(ctx, "kubernetes:helm.sh/v3:Release", "db", pulumi.Map{"values": pulumi.Map{"logLevel": pulumi.String("info")}})
	_, err := read.Get(ctx, getSecret, "auth", pulumi.String("db-auth"), read.ChangesWith(db, "values.password"))
	first := read.Keep(ctx, getSecret, "first", pulumi.String("db-first"), func(s *mocks.Resource) pulumi.StringOutput { return s.Value })
	first.ApplyT(func(password string) string {
		if password != "" {
			fmt.Println("the first password is", password)
		}
		return password
	})
	return err
}

func ExampleWorld_Update() {
	world := readtest.New(nil).Update("db", "values.logLevel")
	fmt.Println(world.Preview(database), world.Deferred("auth"))
	world.Update("db", "values.password")
	fmt.Println(world.Preview(database), world.Deferred("auth"))
	// Output:
	// <nil> false
	// <nil> true
}

func ExampleWorld_Kept() {
	world := readtest.New(nil).Kept("first", "opensesame").Script("first", readtest.Never())
	fmt.Println(world.Up(database))
	// Output:
	// the first password is opensesame
	// <nil>
}
