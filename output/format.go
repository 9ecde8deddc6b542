package output

import (
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/readafter/readafter/internal/redact"
)

// String names the type. It never waits for the value and never shows it.
func (o Output[T]) String() string { return fmt.Sprintf("output.Output[%v]", o.ElementType()) }

// Format prints [Output.String] under every verb.
func (o Output[T]) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, o.String()) }

// LogValue logs [Output.String].
func (o Output[T]) LogValue() slog.Value { return slog.StringValue(o.String()) }

// MarshalJSON always fails, so that a placeholder cannot end up in a document.
func (o Output[T]) MarshalJSON() ([]byte, error) {
	return nil, fmt.Errorf("%v has no value yet: encode it inside output.Apply, or with pulumi.JSONMarshal", o)
}

// shown is what may be displayed of the value.
func (r Result[T]) shown() any {
	switch {
	case r.Secret:
		return redact.Mask
	case !r.Known:
		return "[unknown]"
	}
	return r.Value
}

// String shows the value, or "[secret]" or "[unknown]".
func (r Result[T]) String() string { return fmt.Sprint(r.shown()) }

// Format prints the value under the verb, or else "[secret]" or "[unknown]".
func (r Result[T]) Format(f fmt.State, verb rune) {
	format := "%v"
	if r.Known && !r.Secret {
		format = fmt.FormatString(f, verb)
	}
	_, _ = fmt.Fprintf(f, format, r.shown())
}

// LogValue logs the value, or "[secret]" or "[unknown]".
func (r Result[T]) LogValue() slog.Value { return slog.AnyValue(r.shown()) }

// MarshalJSON encodes the flags and the value, or "[secret]" or "[unknown]" in its place.
func (r Result[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Value         any
		Known, Secret bool
	}{r.shown(), r.Known, r.Secret})
}
