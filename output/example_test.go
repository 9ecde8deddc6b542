package output_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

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
	fmt.Println(v.AsString(), "secret:", v.Secret())
	// Output: DB.INTERNAL secret: true
}
