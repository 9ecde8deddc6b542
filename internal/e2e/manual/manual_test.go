package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
)

// files returns the text of the repository's files that end in suffix, by path.
func files(t *testing.T, suffix string) map[string]string {
	found, root := map[string]string{}, os.DirFS(golden.Root())
	require.NoError(t, fs.WalkDir(root, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != "." && strings.HasPrefix(d.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(path, suffix):
			text, err := fs.ReadFile(root, path)
			found[path] = string(text)
			return err
		}
		return nil
	}))
	return found
}

var goSnippet = regexp.MustCompile("(?s)```go\n(.*?)```")

// lines is text without indentation and blank lines.
func lines(text string) string {
	return regexp.MustCompile(`\s*\n\s*`).ReplaceAllString("\n"+text+"\n", "\n")
}

// unplaced is code without what a [Place] adds to it.
func unplaced(code string) string {
	code = regexp.MustCompile(`named\(ctx, ("[\w-]+")\)`).ReplaceAllString(code, "$1")
	return strings.ReplaceAll(code, ", placed(ctx)", "")
}

// An example may have a recipe's lines too, but the life table runs those that are here.
func TestEveryRecipeIsInThisPackage(t *testing.T) {
	var compiled strings.Builder
	for path, text := range files(t, ".go") {
		if strings.HasPrefix(path, "internal/e2e/manual/") {
			compiled.WriteString(lines(unplaced(text)))
		}
	}
	for _, snippet := range goSnippet.FindAllStringSubmatch(files(t, ".md")["docs/recipes.md"], -1) {
		assert.True(t, strings.Contains(compiled.String(), lines(snippet[1])), "this package lacks a recipe:\n%s", snippet[1])
	}
}

func TestEverySnippetIsCompiled(t *testing.T) {
	var compiled strings.Builder
	for path, text := range files(t, ".go") {
		if strings.HasPrefix(path, "examples/") || strings.HasPrefix(path, "internal/e2e/manual/") || strings.Contains(text, "\nfunc Example") {
			compiled.WriteString(lines(unplaced(text)))
		}
	}
	snippets := 0
	for path, text := range files(t, ".md") {
		for _, snippet := range goSnippet.FindAllStringSubmatch(text, -1) {
			snippets++
			assert.True(t, strings.Contains(compiled.String(), lines(snippet[1])), "%s has a snippet that nothing compiles:\n%s", path, snippet[1])
		}
	}
	assert.Positive(t, snippets)
}

// anchors returns the fragments that lead to the headings of a page.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsToAFileAndItsHeading(t *testing.T) {
	pages := files(t, ".md")
	for path, text := range pages {
		for _, link := range regexp.MustCompile(`\]\((#[\w-]+)\)`).FindAllStringSubmatch(text, -1) {
			assert.Contains(t, anchors(text), link[1], path)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`.*?`").ReplaceAllString(text, ""), -1) {
			_, err := os.Stat(filepath.Join(golden.Root(), filepath.Dir(path), link[1]))
			assert.NoError(t, err, path)
			if page := filepath.Join(filepath.Dir(path), link[1]); link[2] != "" && pages[page] != "" {
				assert.Contains(t, anchors(pages[page]), link[2], "%s links to %s", path, page)
			}
		}
	}
}

func TestEveryListedMessageIsInTheSource(t *testing.T) {
	var source strings.Builder
	for path, text := range files(t, ".go") {
		if !strings.HasSuffix(path, "_test.go") && !strings.HasPrefix(path, "internal/e2e/") {
			source.WriteString(text)
		}
	}
	rows := regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(files(t, ".md")["docs/messages.md"], -1)
	assert.NotEmpty(t, rows)
	for _, row := range rows {
		for message := range strings.SplitSeq(row[1], "`, `") {
			assert.True(t, strings.Contains(source.String(), message), "nothing says %q", message)
		}
	}
}
