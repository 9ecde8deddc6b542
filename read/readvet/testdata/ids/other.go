//go:build other

package ids

var _ = testedID
