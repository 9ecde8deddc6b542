package golangci_test

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"

	"github.com/readafter/readafter/read/readvet"
	_ "github.com/readafter/readafter/read/readvet/golangci"
)

func TestThePluginGivesTheAnalyzerAndRefusesSettings(t *testing.T) {
	create, err := register.GetPlugin("readafter")
	require.NoError(t, err)
	plugin, err := create(nil)
	require.NoError(t, err)
	analyzers, err := plugin.BuildAnalyzers()
	require.NoError(t, err)
	assert.Equal(t, []*analysis.Analyzer{readvet.Analyzer}, analyzers)
	assert.Equal(t, register.LoadModeTypesInfo, plugin.GetLoadMode())

	_, err = create(map[string]any{"strict": true})
	assert.ErrorContains(t, err, "has no settings")
}
