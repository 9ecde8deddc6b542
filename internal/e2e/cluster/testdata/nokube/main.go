// Command nokube reads 100 ConfigMaps, and does not import read/kube.
package main

import (
	"fmt"
	"os"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		for i := range 100 {
			name := fmt.Sprint("map", i)
			live, err := read.Get(ctx, corev1.GetConfigMap, name, pulumi.String(os.Getenv("NAMESPACE")+"/"+name), read.Wait(time.Minute))
			if err != nil {
				return err
			}
			ctx.Export(name, live.Data.MapIndex(pulumi.String("value")))
		}
		return nil
	})
}
