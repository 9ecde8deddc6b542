// Package secrecy says which parts of a result are secret because of the read's upstreams.
package secrecy

import (
	"slices"
	"strings"

	"github.com/readafter/readafter/internal/redact"
)

// Shortest is the length of the least secret that is looked for inside a text. To mask "1" everywhere would give it away.
const Shortest = 4

// Holds reports whether a part of v is one of the secrets, or has one in it.
func Holds(v any, secrets []string) bool {
	if len(secrets) == 0 {
		return false
	}
	words, whole := redact.Words(v)
	isWord, joined := map[string]bool{}, strings.Join(words, "\x00")
	for _, word := range words {
		isWord[word] = true
	}
	return !whole || slices.ContainsFunc(secrets, func(secret string) bool {
		return isWord[secret] || len(secret) >= Shortest && strings.Contains(joined, secret)
	})
}
