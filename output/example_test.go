package output_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
)

func ExampleApply2() {
	url := output.Apply2(output.Unknown[string](), output.Secret("hunter2"), func(host, password string) (string, error) {
		return "postgres://app:" + password + "@" + host, nil
	})
	r, _ := url.Await(context.Background())
	fmt.Println(r, "known:", r.Known)
	// Output: [secret] known: false
}

func ExampleMerge() {
	later := output.To[pulumi.StringOutput](output.Unknown[string]())
	merged := output.Merge(pulumi.StringMap{"team": pulumi.String("web")}, pulumi.StringMap{"dns": later}).(pulumi.StringMap)
	for _, key := range []string{"team", "dns"} {
		r, _ := output.From[string](merged[key]).Await(context.Background())
		fmt.Println(key, r)
	}
	// Output:
	// team web
	// dns [unknown]
}

func ExampleFromProperty() {
	input := property.New("db.internal").WithSecret(true)
	upper := output.Apply(output.FromProperty(input), func(v property.Value) (property.Value, error) {
		return property.New(strings.ToUpper(v.AsString())), nil
	})
	v, _ := output.ToProperty(context.Background(), upper)
	fmt.Println(v.AsString(), "secret:", v.HasSecrets())
	// Output: DB.INTERNAL secret: true
}

func ExampleToProperty() {
	v, _ := output.ToProperty(context.Background(), output.Unknown[property.Value]())
	fmt.Println(v.IsComputed())
	// Output: true
}

func ExampleKnown() {
	fmt.Println(output.Known(443).Await(context.Background()))
	// Output: 443 <nil>
}

func ExampleSecret() {
	fmt.Println(output.Secret("hunter2").Await(context.Background()))
	// Output: [secret] <nil>
}

func ExampleUnknown() {
	fmt.Println(output.Unknown[int]().Await(context.Background()))
	// Output: [unknown] <nil>
}

func ExampleFailed() {
	_, err := output.Failed[int](errors.New("no port is free")).Await(context.Background())
	fmt.Println(err)
	// Output: no port is free
}

func ExampleNew() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		port, settle := output.New[int](ctx)
		go settle(output.Result[int]{Value: 443, Known: true}, nil)
		fmt.Println(port.Await(ctx.Context()))
	})
	// Output: 443 <nil>
}

func ExampleFrom() {
	fmt.Println(output.From[string](pulumi.ID("vpc-1")).Await(context.Background()))
	// Output: vpc-1 <nil>
}

func ExampleTo() {
	fmt.Printf("%T\n", output.To[pulumi.StringPtrOutput](output.Known("web")))
	// Output: pulumi.StringPtrOutput
}

func ExampleApply() {
	length := output.Apply(output.Known("web"), func(name string) (int, error) { return len(name), nil })
	fmt.Println(length.Await(context.Background()))
	// Output: 3 <nil>
}

func ExampleBind() {
	url := output.Bind(output.Known(443), func(port int) pulumi.StringOutput { return pulumi.Sprintf("https://%s:%d", pulumi.String("api"), port) })
	fmt.Println(output.From[string](url).Await(context.Background()))
	// Output: https://api:443 <nil>
}

func ExampleAll() {
	fmt.Println(output.All(output.Known(80), output.Known(443)).Await(context.Background()))
	// Output: [80 443] <nil>
}

func ExampleField() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		svc := mocks.New(ctx, "api", pulumi.Map{"spec": pulumi.Map{"ports": pulumi.ToIntArray([]int{443}), "token": output.Secret("hunter2")}})
		fmt.Println(output.Field[int](svc, "spec.ports[0]").Await(ctx.Context()))
		fmt.Println(output.Field[string](svc, "spec.token").Await(ctx.Context()))
	})
	// Output:
	// 443 <nil>
	// [secret] <nil>
}

func ExampleOutput_Await() {
	r, err := output.Secret(443).Await(context.Background())
	fmt.Println(r.Value, r.Known, r.Secret, r.Deps.Len(), err)
	// Output: 443 true true 0 <nil>
}

func ExampleOutput_DependOn() {
	_ = mocks.Run(func(ctx *pulumi.Context) {
		r, _ := output.Known("db-app").DependOn(deps.Of(mocks.New(ctx, "db", nil))).Await(ctx.Context())
		fmt.Println(r, "depends on", r.Deps.Resources()[0].PulumiResourceName())
	})
	// Output: db-app depends on db
}

func ExampleOutput_ApplyT() {
	upper := output.Known("web").ApplyT(strings.ToUpper).(pulumi.StringOutput)
	fmt.Println(output.From[string](upper).Await(context.Background()))
	// Output: WEB <nil>
}
