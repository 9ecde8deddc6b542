package k8s

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// expr is one argument of `kubectl wait --for`.
type expr struct {
	text string
	form form
	// subject is a condition's type, or a JSONPath template.
	subject string
	// want is a condition's status, or a JSONPath's value: "" for any.
	want string
}

func parseExpr(text string) (expr, error) {
	if len(text) > maxExpr {
		return expr{}, fmt.Errorf("the expression is longer than %d bytes: shorten it", maxExpr)
	}
	e := expr{text: text}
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

func (e *expr) parseCondition(text string) error {
	name, status, hasStatus := strings.Cut(text, "=")
	if !hasStatus {
		status = "True"
	}
	if name == "" || status == "" || strings.TrimSpace(name) != name || strings.TrimSpace(status) != status {
		return errors.New("the condition's name or status is empty, or has space around it")
	}
	e.form, e.subject, e.want = formCondition, name, status
	return nil
}

func (e *expr) parseJSONPath(text string) error {
	path, want, hasValue := cutValue(text)
	// Quotes are left over from a command line; kubectl's shell would have taken them.
	path, want = strings.Trim(path, "'"), strings.Trim(want, `'"`)
	if inner, ok := strings.CutPrefix(path, "{"); ok && strings.HasSuffix(inner, "}") {
		path = strings.TrimSuffix(inner, "}")
	}
	path = strings.TrimPrefix(path, ".")
	switch {
	case path == "" || strings.ContainsAny(path, "{}"):
		return errors.New("the path must be one expression, with at most one pair of braces")
	case hasValue && want == "":
		return errors.New("the value after = is empty")
	}
	e.form, e.subject, e.want = formJSONPath, "{."+path+"}", want
	_, err := e.template()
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

// template parses afresh, because evaluation changes the parsed form.
func (e expr) template() (*jsonpath.JSONPath, error) {
	j := jsonpath.New("wait").AllowMissingKeys(true)
	return j, j.Parse(e.subject)
}

// holds reports whether obj, which is nil if it does not exist, satisfies e, and
// says what it saw. It never quotes what may be secret.
func (e expr) holds(obj *unstructured.Unstructured) (met bool, saw string, err error) {
	switch {
	case obj == nil:
		return e.form == formDelete, "not found", nil
	case e.form == formCondition:
		met, saw = e.condition(obj)
		return met, saw, nil
	case e.form == formJSONPath:
		return e.jsonPath(obj)
	}
	return e.form == formCreate, "it exists", nil
}

func (e expr) condition(obj *unstructured.Unstructured) (bool, string) {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, c := range conditions {
		condition, _ := c.(map[string]any)
		text := func(key string) string {
			s, _ := condition[key].(string)
			return s
		}
		if !strings.EqualFold(text("type"), e.subject) || text("status") == "" {
			continue
		}
		if observed, old := stale(obj, condition); old {
			return false, fmt.Sprintf("%s is from generation %d, and the object is at %d", text("type"), observed, obj.GetGeneration())
		}
		saw := text("type") + "=" + text("status")
		if reason := text("reason"); reason != "" {
			saw += " (" + reason + ")"
		}
		if message := text("message"); message != "" {
			saw += ": " + message
		}
		return strings.EqualFold(text("status"), e.want), saw
	}
	return false, "it has no condition " + e.subject
}

// stale reports whether a condition, or else the status as a whole, describes an older generation.
func stale(obj *unstructured.Unstructured, condition map[string]any) (observed int64, old bool) {
	observed, found, _ := unstructured.NestedInt64(condition, "observedGeneration")
	if !found {
		observed, found, _ = unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	}
	return observed, found && observed < obj.GetGeneration()
}

func (e expr) jsonPath(obj *unstructured.Unstructured) (bool, string, error) {
	template, err := e.template()
	if err != nil {
		return false, "", err
	}
	results, err := template.FindResults(obj.Object)
	switch {
	// kubectl gives up on a list that is there but too short. Lists grow, so that is "not yet".
	case err != nil && strings.Contains(err.Error(), "array index out of bounds"),
		err == nil && (len(results) == 0 || len(results[0]) == 0):
		return false, e.subject + " is not set", nil
	case err != nil:
		return false, "", fmt.Errorf("%s does not fit the object%s: correct the path", e.subject, misfit(err))
	case len(results) > 1 || len(results[0]) > 1:
		return false, "", fmt.Errorf("%s matches several values: narrow it to one", e.subject)
	}
	found := results[0][0].Interface()
	switch found.(type) {
	case map[string]any, []any:
		if e.want != "" {
			return false, "", fmt.Errorf("%s is a map or a list, which cannot be compared: go on to one of its values", e.subject)
		}
		return true, e.subject + " is set", nil
	}
	text := strings.TrimSpace(fmt.Sprint(found))
	shown := cmp.Or(text, "empty")
	if e.mayBeSecret(obj) {
		shown = redact.Mask
	}
	return e.want == "" || text == strings.TrimSpace(e.want), e.subject + " is " + shown, nil
}

// misfits are the parts of the evaluator's errors that quote nothing from the object.
var misfits = regexp.MustCompile(`is not array or slice( and cannot be filtered)?$|^can only compare one element at a time$|^(incompatible|invalid) types? for comparison$`)

func misfit(err error) string {
	if cause := misfits.FindString(err.Error()); cause != "" {
		return " (" + strings.TrimPrefix(cause, "is ") + ")"
	}
	return ""
}

var inStatus = regexp.MustCompile(`^\{\.status[.\[}]`)

// mayBeSecret is true of a Secret, and of all that Pulumi may have written: any stack's secret could be there.
func (e expr) mayBeSecret(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "Secret" || !inStatus.MatchString(e.subject) &&
		slices.ContainsFunc(obj.GetManagedFields(), func(m metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(m.Manager, "pulumi") })
}
