package ref

import (
	"errors"
	"fmt"
	"strings"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/value"
)

const opening = "$(ref."

// Limits on one text.
const (
	maxText       = 16 << 20
	maxReferences = 100_000
	maxResult     = 64 << 20
)

// piece is literal text, or a reference if path is set; text is then its source.
type piece struct {
	text string
	path value.Path
}

// parse splits text into literals and references.
func parse(text string) ([]piece, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("the text is longer than %d MiB: split it", maxText>>20)
	}
	var (
		pieces     []piece
		literal    strings.Builder
		references int
	)
	flush := func() {
		if literal.Len() > 0 {
			pieces = append(pieces, piece{text: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(text, opening)
		if !found {
			literal.WriteString(text)
			flush()
			return pieces, nil
		}
		// In the run of dollars that ends in the opening, each pair is one literal dollar.
		plain := strings.TrimRight(before, "$")
		dollars := len(before) - len(plain) + 1
		literal.WriteString(before[:len(plain)+dollars/2])
		if dollars%2 == 0 {
			literal.WriteString(opening[1:])
			text = after
			continue
		}
		if references++; references > maxReferences {
			return nil, fmt.Errorf("the text has more than %d references: split it", maxReferences)
		}
		ref, err := parseReference(after)
		if err != nil {
			return nil, err
		}
		flush()
		pieces = append(pieces, ref)
		text = after[len(ref.text)-len(opening):]
	}
}

// parseReference reads the reference whose path starts text. An error quotes
// little, because the text that follows is not ours to show.
func parseReference(text string) (piece, error) {
	end := closing(text)
	if end < 0 {
		name := text[:min(len(text), 40)]
		if i := strings.IndexAny(name, " \t\r\n"); i >= 0 {
			name = name[:i]
		}
		return piece{}, failure(opening+name,
			errors.New(`it is not closed: add ")", or write "$$(ref." for the literal text`))
	}
	source := opening + text[:end+1]
	path, err := value.ParsePath(text[:end])
	if err != nil {
		return piece{}, failure(source, err)
	}
	return piece{text: source, path: path}, nil
}

// closing finds the first parenthesis outside a quoted key. A reference holds no
// unquoted white space, so a forgotten one does not swallow the lines below.
func closing(text string) int {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && strings.HasPrefix(text[i:], `\"`):
			i++
		case c == '"' && (quoted || i > 0 && text[i-1] == '['):
			quoted = !quoted
		case quoted:
		case c == ')':
			return i
		case c <= ' ':
			return -1
		}
	}
	return -1
}

func failure(source string, err error) error {
	return fmt.Errorf("%s: %w", redact.Line(source), err)
}
