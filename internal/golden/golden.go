// Package golden compares text with the files under testdata. Run the tests with UPDATE_GOLDEN=1 to rewrite them.
package golden

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root is the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Updating reports whether fixtures are to be rewritten.
func Updating() bool { return os.Getenv("UPDATE_GOLDEN") != "" }

// Message fails the test unless got is the text of testdata/messages/NAME.txt.
func Message(t testing.TB, name, got string) {
	t.Helper()
	path := filepath.Join(Root(), "testdata", "messages", name+".txt")
	got = strings.TrimSpace(got) + "\n"
	if Updating() {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), got)
}
