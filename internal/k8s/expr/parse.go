// Package expr parses the expressions of `kubectl wait --for`, and evaluates them on one object.
package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/readafter/readafter/internal/redact"
)

// maxExpr bounds an expression, and with it the recursion of the JSONPath parser.
const maxExpr = 4096

type form int

const (
	formCreate form = iota
	formDelete
	formCondition
	formJSONPath
)

// Expr is one argument of `kubectl wait --for`.
type Expr struct {
	text string
	form form
	// subject is a condition's type, or a JSONPath as the user wrote it, and path that as client-go takes it.
	subject, path string
	// want is a condition's status, or a JSONPath's value: "" for any.
	want string
}

func parse(text string) (Expr, error) {
	if len(text) > maxExpr {
		return Expr{}, fmt.Errorf("the expression is longer than %d bytes: shorten it", maxExpr)
	}
	e := Expr{text: text}
	var err error
	switch kind, rest, _ := strings.Cut(text, "="); {
	case strings.EqualFold(text, "create"):
	case strings.EqualFold(text, "delete"):
		e.form = formDelete
	case kind == "condition":
		err = e.parseCondition(rest)
	case kind == "jsonpath":
		err = e.parseJSONPath(rest)
	default:
		err = errors.New("it is no form of kubectl wait --for")
	}
	if err != nil {
		return e, fmt.Errorf("%s is malformed: %s\n"+
			`  write "create", "condition=Ready", "condition=Synced=False", "jsonpath={.data.token}" or "jsonpath={.status.phase}=Running"`,
			redact.Quote(text), redact.Line(err.Error()))
	}
	return e, nil
}

var (
	flag     = regexp.MustCompile(`\s(--[a-z]|-[a-zA-Z](\s|=|$))`)
	operand  = regexp.MustCompile(`\s[\w.]+/[\w.-]+(\s|$)`)
	inQuotes = regexp.MustCompile(`^('[^']*'|"[^"]*")$`)
)

// split separates the subject of an expression from its value. It drops the quotes that a shell would drop before kubectl saw them.
func split(text string) (subject, want string, hasValue bool, err error) {
	subject, want, hasValue = cutValue(text)
	switch bare := !inQuotes.MatchString(want); {
	case flag.MatchString(subject) || bare && flag.MatchString(want):
		err = errors.New("it has a flag of kubectl's in it; the timeout goes in read.Wait, and a value that looks like a flag in quotes")
	case bare && strings.HasPrefix(want, "=") || strings.TrimRight(subject, "!<>") != subject:
		err = errors.New("the only comparison is a single =")
	}
	if strings.HasPrefix(subject, `"`) {
		subject = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(subject)
	}
	return strings.Trim(subject, `'"`), strings.Trim(want, `'"`), hasValue, err
}

func (e *Expr) parseCondition(text string) error {
	name, status, hasStatus, err := split(text)
	if !hasStatus {
		status = "True"
	}
	switch {
	case err != nil:
		return err
	case name == "" || status == "" || strings.TrimSpace(name) != name || strings.TrimSpace(status) != status:
		return errors.New("the condition's name or status is empty, or has space around it")
	case operand.MatchString(text) || strings.ContainsAny(name+status, `'"`):
		return errors.New("it has more than one word of a command line in it")
	}
	e.form, e.subject, e.want = formCondition, name, status
	return nil
}

// A key in Pulumi's spelling, and what ends one in client-go's.
var (
	quotedKey = regexp.MustCompile(`\.?\["[^"\\]+"\]`)
	endsKey   = regexp.MustCompile(`[\s.,\[\]$@*]`)
)

func (e *Expr) parseJSONPath(text string) error {
	path, want, hasValue, err := split(text)
	if inner, ok := strings.CutPrefix(path, "{"); ok && strings.HasSuffix(inner, "}") {
		path = strings.TrimSuffix(inner, "}")
	}
	path = strings.TrimPrefix(path, ".")
	switch {
	case err != nil:
		return err
	case path == "" || strings.ContainsAny(path, "{}"):
		return errors.New("the path must be one expression, with at most one pair of braces")
	case hasValue && want == "":
		return errors.New("the value after = is empty")
	}
	e.form, e.subject, e.want = formJSONPath, "{."+path+"}", want
	e.path = quotedKey.ReplaceAllStringFunc(e.subject, func(step string) string {
		return "." + endsKey.ReplaceAllString(strings.Split(step, `"`)[1], `\$0`)
	})
	_, err = e.template()
	return err
}

// cutValue splits at the first = outside the brackets and braces of the path.
func cutValue(text string) (path, want string, found bool) {
	depth := 0
	for i, c := range text {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '=':
			if depth == 0 {
				return text[:i], text[i+1:], true
			}
		}
	}
	return text, "", false
}

// template parses the JSONPath anew for each use, because client-go changes the parsed form when it evaluates it.
func (e Expr) template() (*jsonpath.JSONPath, error) {
	j := jsonpath.New("wait").AllowMissingKeys(true)
	return j, j.Parse(e.path)
}

// ParseUntil parses the expressions of kube.Until or kube.UntilAny.
func ParseUntil(exprs []string) ([]Expr, error) {
	if len(exprs) == 0 {
		return nil, errors.New(`there is no expression: pass one, such as "condition=Ready"`)
	}
	parsed := make([]Expr, len(exprs))
	for i, text := range exprs {
		var err error
		if parsed[i], err = parse(text); err != nil {
			return nil, err
		}
		if parsed[i].form == formDelete {
			return nil, errors.New(`a deleted object cannot be read: wait for that with read.Gone`)
		}
	}
	return parsed, nil
}

// ParseFailure parses the expression of kube.FailIf.
func ParseFailure(text string) (Expr, error) {
	failure, err := parse(text)
	if err == nil && failure.form == formCreate {
		err = errors.New(`"create" always holds: name a failure, such as "condition=Synced=False"`)
	}
	return failure, err
}

// IsPath reports whether e is a JSONPath.
func (e Expr) IsPath() bool { return e.form == formJSONPath }
