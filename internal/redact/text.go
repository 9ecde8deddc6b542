package redact

import (
	"cmp"
	"encoding"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// maxParts bounds the walk of a secret, which may be cyclic.
const maxParts = 1_000_000

// Text replaces every string, number and run of bytes found in secret with Mask, map keys
// and unexported fields included. It is a net under messages that others wrote: it cannot
// know a secret that was transformed.
func Text(text string, secret any) string {
	words, whole := wordsUpTo(secret, len(text))
	if !whole {
		return "(withheld: it may show a secret)"
	}
	words = slices.DeleteFunc(words, func(w string) bool { return !strings.Contains(text, w) })
	slices.SortFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := []string{Mask, Mask}
	for _, w := range words {
		pairs = append(pairs, w, Mask)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Words returns the parts of v as they are commonly printed. whole is false if there are too many to list.
func Words(v any) (words []string, whole bool) { return wordsUpTo(v, math.MaxInt) }

// wordsUpTo leaves out the parts that are longer than longest, so that a large secret is not copied for each message.
func wordsUpTo(v any, longest int) (words []string, whole bool) {
	c := collector{seen: map[place]bool{}, longest: longest}
	c.visit(reflect.ValueOf(v))
	return slices.DeleteFunc(c.words, func(w string) bool { return w == "" }), c.parts <= maxParts
}

type collector struct {
	words   []string
	parts   int
	longest int
	seen    map[place]bool
}

type place struct {
	address uintptr
	length  int
	t       reflect.Type
}

func (c *collector) visit(v reflect.Value) {
	if c.parts++; c.parts > maxParts || !v.IsValid() || c.again(v) {
		return
	}
	if v.CanInterface() && (v.Kind() != reflect.Pointer || !v.IsNil()) {
		switch shown := v.Interface().(type) {
		case pulumi.Output, pulumi.Resource:
			return // They print none of their values, and others may be writing to them.
		case encoding.TextMarshaler:
			text, _ := shown.MarshalText()
			c.text(string(text))
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		c.text(v.String())
	case v.CanInt():
		c.text(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		c.text(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		c.text(strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()))
		c.text(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
	case kind == reflect.Pointer || kind == reflect.Interface:
		c.visit(v.Elem())
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			c.visit(field)
		}
	case kind == reflect.Map:
		for key, element := range v.Seq2() {
			c.visit(key)
			c.visit(element)
		}
	case kind != reflect.Slice && kind != reflect.Array:
	case v.Type().Elem().Kind() == reflect.Uint8:
		c.bytes(v)
	default:
		for i := range v.Len() {
			c.visit(v.Index(i))
		}
	}
}

// again reports whether v refers to what the walk has seen.
func (c *collector) again(v reflect.Value) bool {
	at := place{t: v.Type()}
	switch v.Kind() {
	case reflect.Slice:
		at.address, at.length = v.Pointer(), v.Len()
	case reflect.Pointer, reflect.Map:
		at.address = v.Pointer()
	default:
		return false
	}
	seen := c.seen[at]
	c.seen[at] = true
	return seen
}

func (c *collector) text(s string) {
	if len(s) > c.longest {
		return
	}
	quoted := strconv.Quote(s)
	c.words = append(c.words, s, quoted[1:len(quoted)-1])
}

func (c *collector) bytes(v reflect.Value) {
	if v.Len() > c.longest {
		return
	}
	b := make([]byte, v.Len())
	for i := range b {
		b[i] = byte(v.Index(i).Uint()) //nolint:gosec // It is a byte.
	}
	c.text(string(b))
	c.words = append(c.words, base64.StdEncoding.EncodeToString(b), hex.EncodeToString(b), strings.Trim(fmt.Sprint(b), "[]"), //nolint:staticcheck // It is the list of numbers that is wanted.
		strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%#v", b), "[]byte{"), "}"))
}
