package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestText(t *testing.T) {
	secret := map[string]any{"password": "a\"b", "pins": []int{1234}, "short": "a", "empty": ""}
	assert.Equal(t, `no [secret], "[secret]" or [secret]`, Text(`no a"b, "a\"b" or 1234`, secret))
	assert.NotContains(t, Text("hush", []any{func() {}, "hush"}), "hush")
}

func TestLineLeavesNoControlText(t *testing.T) {
	assert.Equal(t, "a b [31m <{ %fg 1%}>", Line("a\r\nb\x1b[31m <{%fg 1%}>"))
	assert.Len(t, Line(strings.Repeat("x", 1<<20)), maxLine+len("..."))
}
