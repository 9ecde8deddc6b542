package ref_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
)

var scope = ref.Scope{
	"host": "db", "port": 5432, "big": 1e7, "on": true, "nothing": nil, "again": "$(ref.host)",
	"config":  map[string]any{"a.b)": []string{"x", "y"}},
	"later":   output.Unknown[string](),
	"key":     output.Secret(map[string]string{"hidden-key": "hush"}),
	"wrapped": output.Known(struct{ DBName *string }{new("app")}),
}

func settle[T any](in pulumi.Input) (output.Result[T], error) {
	return output.From[T](in).Await(context.Background())
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "",
		"$(ref.host):$(ref.port)/$(ref.on)": "db:5432/true",
		"$(ref.big)":                        "10000000",
		`$(ref.config["a.b)"][1])`:          "y",
		"$(ref.wrapped.dbName)":             "app",
		"$(HOME) $(ref) $$ $(refs.x) %s":    "$(HOME) $(ref) $$ $(refs.x) %s",
		"$(echo $(ref.host))":               "$(echo db)",
		"$$(ref.host) $$$(ref.host)":        "$(ref.host) $db",
		"$(ref.again)":                      "$(ref.host)",
		"$(ref.host)-$(ref.later)":          "[unknown]",
		"$(ref.later)$(ref.key.hidden-key)": "[secret]",
	} {
		r, err := settle[string](ref.Expand(text, scope))
		require.NoError(t, err, text)
		assert.Equal(t, want, r.String(), text)
	}
}

func TestExpandErrors(t *testing.T) {
	for text, want := range map[string]string{
		"$(ref.hots)":                        `$(ref.hots): there is no "hots"; there is "again", "big", "config", "host"`,
		"$(ref.later)$(ref.wrapped.dbNmae)":  `there is "dbName"`,
		"$(ref.later.x)":                     "there is a string",
		"$(ref.key.typo)":                    "what is there is secret",
		"$(ref.config)":                      "has no text",
		"$(ref.nothing)":                     "is not set",
		"$(ref.host\npassword: hush)":        "is not closed",
		"$(ref.)":                            "bad path",
		strings.Repeat("$(ref.on)", 100_001): "more than 100000 references",
		strings.Repeat("x", 16<<20+1):        "longer than 16 MiB",
	} {
		_, err := settle[string](ref.Expand(text, scope))
		require.ErrorContains(t, err, want)
		assert.NotRegexp(t, "hush|hidden-key", err.Error())
	}
	_, err := settle[string](ref.Expand(strings.Repeat("$(ref.x)", 65), ref.Scope{"x": strings.Repeat("x", 1<<20)}))
	require.ErrorContains(t, err, "more than 64 MiB")
}

func TestResultHasTheEdgesOfJustTheReferencesUsed(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		inputs := pulumi.Map{"value": pulumi.String("v"), "key": output.Secret("hush")}
		s := ref.Scope{"a": mocks.New(ctx, "a", inputs), "b": mocks.New(ctx, "b", inputs).Value, "c": mocks.New(ctx, "c", inputs)}
		r, err := settle[string](ref.Expand("$(ref.a.value)$(ref.b)", s))
		require.NoError(t, err)
		assert.Equal(t, []any{"vv", false, []string{"a", "b"}}, []any{r.Value, r.Secret, mocks.Names(r.Deps.Resources())})
	}))
}

func TestTree(t *testing.T) {
	tree := ref.Tree(map[string]any{
		"port": "$(ref.port)", "text": "$(ref.port)/tcp", "null": nil, "$$(ref.key)": "$(ref.again)",
		"list": []any{"$(ref.on)", 1.5, map[any]any{"deep": "$(ref.config)"}},
	}, scope)
	r, err := settle[map[string]any](tree)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{
		"port": 5432, "text": "5432/tcp", "null": nil, "$(ref.key)": "$(ref.host)",
		"list": []any{true, 1.5, map[string]any{"deep": map[string]any{"a.b)": []any{"x", "y"}}}},
	}, r.Value)

	var shown []string
	for _, leaf := range ref.Tree([]string{"$(ref.later)", "$(ref.key)", "$(ref.host)"}, scope).(pulumi.Array) {
		r, err := settle[any](leaf)
		require.NoError(t, err)
		shown = append(shown, r.String())
	}
	assert.Equal(t, []string{"[unknown]", "[secret]", "db"}, shown)
}

func TestTreeErrors(t *testing.T) {
	cyclic := map[string]any{}
	cyclic["a"], cyclic["b"] = cyclic, cyclic
	var wide any = "leaf"
	for range 40 {
		wide = []any{wide, wide}
	}
	for want, tree := range map[string]any{
		"cyclic":                     cyclic,
		"more than 1000000 parts":    wide,
		`at spec[0]: $(ref.hots)`:    map[string]any{"spec": []any{"$(ref.hots)"}},
		"only values can":            map[string]any{"$(ref.host)": 1},
		"a key is a int":             map[int]any{1: 1},
		"func() cannot be in a tree": []any{func() {}},
		"nested more than 200":       "$(ref.cyclic)",
	} {
		_, err := settle[any](ref.Tree(tree, ref.Scope{"cyclic": cyclic}))
		assert.ErrorContains(t, err, want)
	}
}

func repeated(leaf string, n int) []string { return slices.Repeat([]string{leaf}, n) }

var mebibyte = strings.Repeat("x", 1<<20)

// pastTheLimits are trees that must be refused, by what the error says.
var pastTheLimits = map[string]struct {
	tree  any
	scope ref.Scope
	want  string
}{
	"references":      {repeated("$(ref.x.y)", 1_000_001), ref.Scope{"x": output.Known(map[string]int{"y": 1})}, "more than 1000000 parts"},
	"plain text":      {repeated("a $(ref.big)", 5000), ref.Scope{"big": mebibyte}, "more than 128 MiB"},
	"late text":       {repeated("a $(ref.big)", 5000), ref.Scope{"big": output.Known(mebibyte)}, "more than 128 MiB"},
	"literal text":    {repeated(mebibyte, 5000), nil, "more than 128 MiB"},
	"whole leaves":    {repeated("$(ref.big)", 5000), ref.Scope{"big": mebibyte}, "more than 128 MiB"},
	"late structures": {repeated("$(ref.x.y)", 5000), ref.Scope{"x": output.Known(map[string][]int{"y": make([]int, 5000)})}, "more than 1000000 parts"},
}

func TestTreeRefusesWhatIsPastItsLimits(t *testing.T) {
	for name, c := range pastTheLimits {
		_, err := settle[any](ref.Tree(c.tree, c.scope))
		assert.ErrorContains(t, err, c.want, name)
	}
	r, err := settle[[]any](ref.Tree(repeated("a $(ref.big)", 100), ref.Scope{"big": output.Known(mebibyte)}))
	require.NoError(t, err)
	assert.Len(t, r.Value[99], 1<<20+2)
}

func BenchmarkTreeRefusal(b *testing.B) {
	for name, c := range pastTheLimits {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := settle[any](ref.Tree(c.tree, c.scope))
				require.Error(b, err)
			}
		})
	}
}

// Each key of a resource's map has a reference.
func BenchmarkExpand(b *testing.B) {
	require.NoError(b, mocks.Run(func(ctx *pulumi.Context) {
		side := func(n int) bench.Side {
			data, text := pulumi.StringMap{}, strings.Builder{}
			for i := range n {
				data[fmt.Sprint("key", i)] = pulumi.String("value")
				fmt.Fprintf(&text, "$(ref.m.data.key%d)\n", i)
			}
			s := ref.Scope{"m": mocks.New(ctx, fmt.Sprint(n), pulumi.Map{"data": data})}
			return bench.Of(fmt.Sprint(n), func() {
				r, err := settle[string](ref.Expand(text.String(), s))
				require.NoError(b, err)
				require.Len(b, r.Value, n*len("value\n"))
			})
		}
		bench.Compare(b, side(3000), side(300))
	}))
}

// Escaping any text gives that text back, and no text panics.
func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"$(ref.host)", "$$$(ref.", `$(ref.config["a.b)"][0])`, `$(ref.x["\"`, "$(ref.a[-1])$("} {
		f.Add(seed)
	}
	dollars := regexp.MustCompile(`(\$+)\(ref\.`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := settle[string](ref.Expand(text, scope))
		if !strings.Contains(text, "$(ref.") {
			require.NoError(t, err)
			require.Equal(t, text, r.Value)
		}
		r, err = settle[string](ref.Expand(dollars.ReplaceAllString(text, "${1}${1}(ref."), nil))
		require.NoError(t, err)
		require.Equal(t, text, r.Value)
	})
}

func ExampleExpand() {
	url := ref.Expand("https://$(ref.host):$(ref.svc.ports[0])$(HOME)", ref.Scope{
		"host": output.Known("api.internal"),
		"svc":  map[string]any{"ports": []int{443}},
	})
	r, _ := output.From[string](url).Await(context.Background())
	fmt.Println(r)
	// Output: https://api.internal:443$(HOME)
}

func ExampleTree() {
	values := ref.Tree(map[string]any{"port": "$(ref.port)", "url": "db:$(ref.port)"}, ref.Scope{"port": output.Known(5432)})
	r, _ := output.From[map[string]any](values).Await(context.Background())
	fmt.Printf("%#v %#v\n", r.Value["port"], r.Value["url"])
	// Output: 5432 "db:5432"
}
