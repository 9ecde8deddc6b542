package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The tests in package cluster run these programs. The life table gives a recipe's resources other names, and options.
func TestEverySnippetInAnotherLanguageIsRun(t *testing.T) {
	var programs strings.Builder
	for _, suffix := range []string{".ts", ".py", ".yaml"} {
		for path, text := range files(t, suffix) {
			if strings.HasPrefix(path, "examples/") || strings.HasPrefix(path, "internal/e2e/languages/") {
				text = regexp.MustCompile(`s\.name\(("\w+")\)`).ReplaceAllString(text, "$1")
				programs.WriteString(lines(strings.ReplaceAll(text, ", s.opts", "")))
			}
		}
	}
	pages := files(t, ".md")
	snippets := regexp.MustCompile("(?s)```(?:typescript|python|yaml)\n(.*?)```").FindAllStringSubmatch(pages["docs/languages.md"]+pages["README.md"], -1)
	assert.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		assert.True(t, strings.Contains(programs.String(), lines(snippet[1])), "no program has this snippet:\n%s", snippet[1])
	}
}
