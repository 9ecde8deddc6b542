package deps_test

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readtest"
)

func ExampleOn() {
	world := readtest.New(nil)
	err := world.Up(func(ctx *pulumi.Context) error {
		operator, db := mocks.New(ctx, "operator", nil), mocks.New(ctx, "db", nil)
		_, err := read.Get(ctx, mocks.Getter("cloud:index:Login"), "login", pulumi.String("db-app"), deps.On(operator, db.Value))
		return err
	})
	fmt.Println(err, world.Edges("login"))
	// Output: <nil> [db operator]
}

func ExampleOf() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		db := mocks.New(ctx, "db", nil)
		fmt.Println(deps.Of(db, db).Len())
	})
	// Output: 1
}

func ExampleOfURNs() {
	fmt.Println(deps.OfURNs("urn:pulumi:dev::app::k8s:v1:Service::api").Len())
	// Output: 1
}

func ExampleSet_Len() {
	var none deps.Set
	fmt.Println(none.Len())
	// Output: 0
}

func ExampleSet_Resources() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		for _, r := range deps.Of(mocks.New(ctx, "web", nil), mocks.New(ctx, "db", nil)).Resources() {
			fmt.Println(r.PulumiResourceName())
		}
	})
	// Output:
	// db
	// web
}

func ExampleSet_URNs() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		fmt.Println(deps.Of(mocks.New(ctx, "db", nil)).URNs(ctx.Context()))
	})
	// Output: [urn:pulumi:stack::project::test:index:Resource::db] <nil>
}

func ExampleSet_Union() {
	a := deps.OfURNs("urn:pulumi:dev::app::k8s:v1:Service::api")
	b := deps.OfURNs("urn:pulumi:dev::app::k8s:v1:Secret::tls")
	urns, _ := a.Union(b, a).URNs(context.Background())
	for _, urn := range urns {
		fmt.Println(urn.Name())
	}
	// Output:
	// tls
	// api
}
