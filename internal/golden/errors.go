package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ProviderError is one line of a file in testdata/errors, whose README explains the fields.
type ProviderError struct {
	// Family is the name of the file, and From the line that credits the source.
	Family, From         string
	Label, Origin, Token string
	Given                []string
	Text                 string
}

// IsOfLookup reports whether the token is that of a function. Those of types end in a capitalised name.
func (e ProviderError) IsOfLookup() bool {
	name := e.Token[strings.LastIndex(e.Token, ":")+1:]
	return name[:1] == strings.ToLower(name[:1])
}

// ProviderErrors returns all that have been collected.
func ProviderErrors(t testing.TB) (all []ProviderError) {
	paths, err := filepath.Glob(filepath.Join(Root(), "testdata", "errors", "*.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		family, _, _ := strings.Cut(filepath.Base(path), ".")
		from := ""
		for line := range strings.SplitSeq(string(text), "\n") {
			switch {
			case line == "", line[0] == '#':
			case strings.HasPrefix(line, "from "):
				from = line
			default:
				f := strings.SplitN(line, " | ", 5)
				require.Len(t, f, 5, line)
				all = append(all, ProviderError{family, from, f[0], f[1], f[2], strings.Split(f[3], ","), strings.ReplaceAll(f[4], "⏎", "\n")})
			}
		}
	}
	return all
}
