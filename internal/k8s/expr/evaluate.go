package expr

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/wait"
)

// finding is the result of evaluating an expression on an object.
type finding struct {
	// matches is true if the expression holds, however old the status is.
	matches bool
	// saw says what was found, for a message. It never quotes what may be secret.
	saw string
	// condition is the one that the expression is about, if the object has it.
	condition health.Fields
	// ofStatus is true if the expression is about the status at all.
	ofStatus bool
}

// quantifier says how many of the values that a path finds must fit.
type quantifier int

const (
	everyItem quantifier = iota
	anyItem
)

// find evaluates e on obj, which is nil if it does not exist.
func (e Expr) find(obj *unstructured.Unstructured, of quantifier) (finding, error) {
	switch {
	case obj == nil:
		return finding{matches: e.form == formDelete, saw: "not found"}, nil
	case e.form == formCondition:
		return e.condition(obj), nil
	case e.form == formJSONPath:
		f := finding{ofStatus: inStatus.MatchString(e.path)}
		if filter := conditionFilter.FindStringSubmatch(e.path); filter != nil {
			f.condition = Expr{subject: filter[1]}.condition(obj).condition
		}
		var err error
		f.matches, f.saw, err = e.jsonPath(obj, of)
		if f.matches && f.condition == nil && of == anyItem {
			f.condition = e.matchingCondition(obj)
		}
		if message := f.condition.Text("message"); message != "" && !strings.Contains(f.saw, message) {
			f.saw += ": " + message
		}
		return f, err
	}
	return finding{matches: e.form == formCreate, saw: "it exists"}, nil
}

// conditionFilter matches a path that goes through one condition of the status, and gives its type.
var conditionFilter = regexp.MustCompile(`^\{\.status\.conditions\[\?\(@\.type ?== ?["']([^"']+)["']\)\]`)

// Holds returns nil if e is true of the object and its status is current, and otherwise says why not. The object must exist.
func (e Expr) Holds(obj *unstructured.Unstructured) error {
	f, err := e.find(obj, everyItem)
	switch old := health.Lag(obj, f.condition); {
	case err != nil:
		return err
	case e.form == formCondition && f.condition != nil && old != "":
		return wait.NotYetf("%s is %s", f.condition.Text("type"), old)
	case !f.matches:
		return &wait.NotYet{Reason: f.saw}
	case e.form == formCreate:
		return nil
	}
	if reason := health.WhyStale(obj, f.condition, e.IsPath()); reason != "" {
		return &wait.NotYet{Reason: reason}
	}
	return nil
}

func (e Expr) condition(obj *unstructured.Unstructured) finding {
	var types []string
	for _, c := range health.ConditionsOf(health.StatusOf(obj)) {
		if strings.EqualFold(c.Text("type"), e.subject) {
			return finding{strings.EqualFold(c.Text("status"), e.want), health.Describe(c), c, true}
		}
		types = append(types, c.Text("type"))
	}
	return finding{saw: fmt.Sprintf("it has no condition %s; it has %s", e.subject, redact.List(types)), ofStatus: true}
}

var marker = regexp.MustCompile(`\.metadata\.(labels|annotations)[.\[]`)

func (e Expr) jsonPath(obj *unstructured.Unstructured, of quantifier) (bool, string, error) {
	template, err := e.template()
	if err != nil {
		return false, "", err
	}
	results, err := template.FindResults(obj.Object)
	found := slices.Concat(results...)
	switch {
	// kubectl gives up on a list that is there but too short. Lists grow, so that is "not yet".
	case err != nil && strings.Contains(err.Error(), "array index out of bounds"), err == nil && len(found) == 0:
		return false, e.subject + " is not set" + whatIsThere(e.path, obj.Object), nil
	case err != nil:
		return false, "", fmt.Errorf("%s does not fit the object%s: correct the path", e.subject, misfit(err))
	case of == everyItem && e.want != "" && !e.isSetInEveryItem(obj):
		return false, e.subject + " is not set in every item", nil
	}
	var (
		fits bool
		saw  string
	)
	for _, v := range found {
		fits, saw, err = e.fits(v.Interface(), e.mayBeSecret(obj))
		// One item decides: the first that fits if any is enough, and else the first that does not.
		if err != nil || fits == (of == anyItem) {
			break
		}
	}
	return fits, e.subject + " is " + saw, err
}

// isSetInEveryItem reports whether each item that the path visits with [*] has the rest of the path.
// The evaluator passes over one that does not, so that the others would speak for it.
func (e Expr) isSetInEveryItem(obj *unstructured.Unstructured) bool {
	return strings.Contains(e.path, "..") || findsInEveryItem(strings.TrimSuffix(e.path[1:], "}"), obj.Object)
}

// findsInEveryItem takes a path with no braces. One that cannot be evaluated finds nothing.
func findsInEveryItem(path string, at any) bool {
	head, rest, overList := strings.Cut(path, "[*]")
	if overList {
		head += "[*]"
	}
	template, err := Expr{path: "{@" + head + "}"}.template()
	if err != nil {
		return false
	}
	results, _ := template.FindResults(at)
	found := slices.Concat(results...)
	return len(found) > 0 && !slices.ContainsFunc(found, func(item reflect.Value) bool {
		return rest != "" && !findsInEveryItem(rest, item.Interface())
	})
}

func (e Expr) fits(found any, secret bool) (fits bool, saw string, err error) {
	size := -1
	switch v := found.(type) {
	case nil:
		return e.want == "<nil>" || e.want == "null", "null", nil
	case map[string]any:
		size = len(v)
	case []any:
		size = len(v)
	}
	text := fmt.Sprint(found)
	switch {
	case size >= 0 && e.want != "":
		return false, "", fmt.Errorf("%s is a map or a list, which cannot be compared: go on to one of its values", e.subject)
	case size > 0:
		return true, "set", nil
	case size == 0 || text == "":
		return e.want == "" && size < 0 && marker.MatchString(e.path), "empty", nil
	}
	if saw = strings.TrimSpace(text); secret {
		saw = redact.Mask
	}
	return e.want == "" || strings.TrimSpace(text) == strings.TrimSpace(e.want), saw, nil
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
func (e Expr) mayBeSecret(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "Secret" || !inStatus.MatchString(e.path) &&
		slices.ContainsFunc(obj.GetManagedFields(), func(m metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(m.Manager, "pulumi") })
}
