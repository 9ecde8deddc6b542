package plugin

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMessagesNameInputsAsEachLanguageSpellsThem(t *testing.T) {
	const message = `read "read.Wait" (a:b:C "x"): kube.UntilAny: it says ` + "`someField`; name those in read.ChangesWith, or raise read.Wait"
	for l, want := range map[language]string{
		typeScript: "`untilAny`: it says `someField`; name those in `changesWith`, or raise `wait`",
		yaml:       "`untilAny`: it says `someField`; name those in `changesWith`, or raise `wait`",
		python:     "`until_any`: it says `someField`; name those in `changes_with`, or raise `wait`",
		dotNet:     "`UntilAny`: it says `someField`; name those in `ChangesWith`, or raise `Wait`",
	} {
		assert.Equal(t, `read "read.Wait" (a:b:C "x"): `+want, l.reword(message))
	}
	assert.Equal(t, "`fail_if[0].expression` and `fields[\"myPort\"]`", python.reword("`failIf[0].expression` and `fields[\"myPort\"]`"))
}

func TestTheLanguageIsThatOfTheProject(t *testing.T) {
	dir := t.TempDir()
	assert.Empty(t, languageOfProject(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte("name: app\nruntime: {name: python}\n"), 0o600))
	assert.Equal(t, python, languageOfProject(dir))
}

var (
	goName = regexp.MustCompile(`\b(read|kube|deps|output|pulumi)\.[A-Z]\w*`)
	// onlyInGo matches the texts that no input of the plugin can lead to.
	onlyInGo = regexp.MustCompile(`^(read\.(After|Settled|Program|Tracked|TrackUpdates|Until|When|Every|RetryIf|OnlyOnUp)|kube\.(When|Child|In|Sibling|ID|Name|Namespace|Address|Func|SecretValue(Or)?|Kubeconfig))\b` +
		`|read\.(Tracked|TrackUpdates|OnlyOnUp)|its (read\.Until|kube\.When) |such as read\.Get|stock getter whose ID is unknown|pass a generated getter` +
		`|pulumi\.ID|read\.TryLookup\[|chart or a group, which has no name|for an object, use read\.Until|in place of ApplyT|it has no value, or a nil one`)
)

// If this fails, add a phrase to words.go, or add the text to onlyInGo if the plugin cannot reach it.
func TestNoMessageOfThePipelineSpeaksOfGo(t *testing.T) {
	const list = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}} {{end}}{{end}}`
	paths, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", list, "../../read", "../../read/kube").Output()
	require.NoError(t, err)
	reworded := 0
	for path := range strings.FieldsSeq(string(paths)) {
		if regexp.MustCompile(`/(deps|output)/\w+\.go$`).MatchString(path) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok || literal.Kind != token.STRING {
				continue
			}
			message, err := strconv.Unquote(literal.Value)
			require.NoError(t, err)
			got := typeScript.reword(message)
			if got != message {
				reworded++
			}
			if goName.MatchString(got) && !onlyInGo.MatchString(got) {
				t.Errorf("%s: %s", filepath.Base(path), got)
			}
		}
	}
	assert.Positive(t, reworded)
}
