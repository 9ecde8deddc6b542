package cluster

import "github.com/readafter/readafter/internal/e2e/life"

const behindHelm = "Exact previews behind Helm, with no annotation: a release stands for its objects"

// lifeFaults are the cells of the life table that are known to fail. The change that mends one removes it.
var lifeFaults = []life.Fault{
	// A value that leaves the object alone shows its user as replaced.
	{Mender: behindHelm, Recipes: []string{"helm", "readme", "argo"}, Events: []string{"label"}, Check: life.Foreseen},
	// So does a label on a Service whose Metadata is used.
	{Mender: behindHelm, Recipes: []string{"chart"}, Events: []string{"label"}, Check: life.Foreseen},
	// A ConfigMap of the producer is replaced: "the ID is not namespace/name".
	{Mender: behindHelm, Recipes: []string{"chart"}, Events: []string{"replace"}, Check: life.Previews},
}
