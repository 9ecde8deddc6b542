// Package redact keeps secrets and control text out of messages.
package redact

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Mask is what stands in for a secret.
const Mask = "[secret]"

// Error is err with Text applied to its message. errors.Is and errors.As still see err.
func Error(err error, secret any) error {
	if err == nil {
		return nil
	}
	return masked{Text(err.Error(), secret), err}
}

type masked struct {
	text  string
	cause error
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.cause }

// Panic describes a recovered panic. Call it from the deferred function.
// The stack has no argument words, which could be a secret number.
func Panic(recovered any, secret bool) error {
	var b strings.Builder
	if secret {
		fmt.Fprintf(&b, "panic: a %T, withheld because the callback's input is secret", recovered)
	} else {
		fmt.Fprintf(&b, "panic: %v", recovered)
	}
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		fmt.Fprintf(&b, "\n  %s\n    %s:%d", f.Function, f.File, f.Line)
	}
	return fmt.Errorf("%s", b.String())
}

// Usable returns err, unless that is a nil pointer, on which the methods of an error would panic.
func Usable(err error) error {
	if v := reflect.ValueOf(err); v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("the callback returned a nil %T as its error, which Go counts as a failure: return a plain nil", err)
	}
	return err
}

// Call runs a user's code. It turns a panic into an error, and its result is Usable.
func Call(secret bool, f func() error) (err error) {
	defer Recover(secret, &err)
	return f()
}

// Recover is Call for a function that calls the user's code itself. That must defer it, with a pointer to its own error.
func Recover(secret bool, err *error) {
	if p := recover(); p != nil {
		*err = Panic(p, secret)
	}
	*err = Usable(*err)
}

// maxLine is the most bytes of foreign text that one message quotes.
const maxLine = 2000

// Line makes foreign text one plain line: no control characters, and none of the
// <{%...%}> colour directives that the Pulumi CLI would obey.
func Line(text string) string {
	if len(text) > maxLine {
		text = strings.ToValidUTF8(text[:maxLine], "") + "..."
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) })
	return strings.ReplaceAll(strings.Join(words, " "), "<{%", "<{ %")
}

// maxListed is the most names that one message lists.
const maxListed = 50

// List shows names quoted and sorted.
func List(names []string) string {
	if len(names) == 0 {
		return "nothing"
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var shown []string
	for _, n := range names[:min(len(names), maxListed)] {
		shown = append(shown, Quote(n))
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

// Quote shows a name that a user chose.
func Quote(name string) string { return Line(strconv.Quote(name)) }

// MaskAll is Error for a list of secrets, which may be empty.
func MaskAll(err error, secrets []any) error {
	if len(secrets) == 0 {
		return err
	}
	return Error(err, secrets)
}
