package golden

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
)

// Stack returns testdata/stacks/NAME.json, the deployment that a release made. An
// update writes it from today's only if there is none: a released state never changes.
func Stack(t testing.TB, name string, today []byte) []byte {
	t.Helper()
	path := filepath.Join(Root(), "testdata", "stacks", name+".json")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && Updating() {
		var deployment apitype.DeploymentV3
		require.NoError(t, json.Unmarshal(today, &deployment))
		for i := range deployment.Resources {
			// These hold paths of the machine that deployed.
			deployment.Resources[i].SourcePosition, deployment.Resources[i].StackTrace = "", nil
		}
		text, err := json.MarshalIndent(deployment, "", "  ")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o600))
	}
	released, err := os.ReadFile(path)
	require.NoError(t, err)
	return released
}

// Graph returns the edges of each URN in a state, in no order. Default providers, which share a name, are left out.
func Graph(resources map[string]apitype.ResourceV3) map[string]map[string]bool {
	graph := map[string]map[string]bool{}
	for _, r := range resources {
		if strings.HasPrefix(r.URN.Name(), "default") {
			continue
		}
		edges := map[string]bool{}
		for _, urn := range r.Dependencies {
			edges[string(urn)] = true
		}
		graph[string(r.URN)] = edges
	}
	return graph
}
