package vet

import (
	"go/ast"
	"go/token"
	"strings"
)

const (
	// longestLine is the most columns that a fix gives a line, where it has the choice.
	longestLine = 120
	tabWidth    = 4
	// headOfRead is how many arguments of one of our reads always stay on its first line: the context, the function and the name.
	headOfRead = 3
)

// indent returns how many columns of its line come before pos.
func (f *files) indent(pos token.Pos) int {
	positions := f.Fset.File(pos)
	line := positions.PositionFor(pos, false).Line
	before := f.source(positions.LineStart(line), pos)
	return len(before) + strings.Count(before, "\t")*(tabWidth-1)
}

// callText writes a call of one of our reads that starts at a column. If it is too long for one line, it goes on in the next.
func callText(column int, function string, args []string) string {
	text := function + "(" + strings.Join(args[:headOfRead], ", ")
	column += len(text)
	for _, arg := range args[headOfRead:] {
		first, _, _ := strings.Cut(arg, "\n")
		separator := ", "
		if column += len(separator) + len(first); column >= longestLine {
			separator, column = ",\n", continuation+len(first)
		}
		text += separator + arg
	}
	return text + ")"
}

// continuation is about where a call's next line starts: a program's statements stand two levels deep, and this is one more.
const continuation = 3 * tabWidth

// breakIfLong starts a new line at the ID of a getter that is rewritten in place, if its one line would be too long. added is what the fix adds to it.
func (p *patch) breakIfLong(call *ast.CallExpr, added ...string) {
	name, id, state := call.Args[1], call.Args[2], call.Args[3]
	text := p.text(call)
	dropped := len(p.text(call.Fun)) + len(p.text(state)) + len(p.text(id)) - len(p.text(p.converted(id, nil)))
	length := p.indent(call.Pos()) + len(text) - dropped + len(strings.Join(added, ", "))
	if length > longestLine && !strings.Contains(text, "\n") && p.comments(call.Pos(), call.End()) == nil {
		p.replace(name.End(), id.Pos(), ",\n")
	}
}
