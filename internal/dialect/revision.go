package dialect

import (
	"context"
	"errors"

	"github.com/readafter/readafter/internal/engine"
)

// HelmRevision is Helm's record of what it has installed.
type HelmRevision struct {
	IsDeployed bool
	// Values are those that it was given.
	Values  map[string]any
	Objects []HelmObject
	// Templates has the text of each file, by its path in the chart. Helm keeps none of a subchart.
	Templates map[string]string
	// HookEvents are those of all its hooks, such as "pre-upgrade".
	HookEvents []string
}

// HelmObject is one object of a manifest.
type HelmObject struct {
	// Template is the path, in the chart, of the file that it comes from.
	Template string
	Fields   map[string]any
}

// ErrNoConnection is for a program that does not import read/kube.
var ErrNoConnection = errors.New("the program does not import read/kube")

// HelmRevision is as for a [Connection], through the settings of p.
func (x *Session) HelmRevision(ctx context.Context, p engine.Provider, namespace, name string, number int) (*HelmRevision, error) {
	if Connect == nil {
		return nil, ErrNoConnection
	}
	c, err := x.Connection(p)
	if err != nil {
		return nil, err
	}
	return c.HelmRevision(ctx, namespace, name, number)
}
