// Command provider is Pulumi's Kubernetes provider, for the cluster tests.
//
// The provider's own main embeds a generated file that its module does not
// hold, so this one reads the schema from a file beside the executable.
package main

import (
	"log"
	"os"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

func main() {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	schema, err := os.ReadFile(self + ".schema.json")
	if err != nil {
		log.Fatal(err)
	}
	provider.Serve("kubernetes", "4.32.0", schema, nil)
}
