// Package providers is one table of cases for every kind of provider.
package providers

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// Fault is what is wrong with a subject's backend.
type Fault int

// The faults.
const (
	None Fault = iota
	Denied
	Unreachable
)

// Result is what a preview or an up did.
type Result struct {
	Failed bool
	Text   string
	// Outputs has those that are known.
	Outputs map[string]any
	// Changes counts the steps that change anything.
	Changes int
}

// Subject is a stack on one provider. Its objects have a name, and a value that is a number written as text.
type Subject struct {
	// MissesBlindly is true if the provider's miss cannot be told from an object before the read.
	MissesBlindly bool
	// Provider returns the option that selects it, which is empty for the default one.
	Provider func(*pulumi.Context) pulumi.ResourceOption
	// New declares an object, and returns its ID, which a preview knows.
	New func(ctx *pulumi.Context, name, value string, provider pulumi.ResourceOption) pulumi.StringOutput
	Reader
	ID func(name string) string
	// Put and Remove act behind Pulumi's back.
	Put    func(name, value string)
	Remove func(name string)

	Preview func(func(*pulumi.Context)) Result
	// Up calls waiting, unless that is nil, once a read waits.
	Up func(body func(*pulumi.Context), waiting func()) Result
}

// Reader gives the value of an object. Find gives "absent" for none.
type Reader struct {
	Get, Find, Keep func(ctx *pulumi.Context, id pulumi.Input, opts ...pulumi.ResourceOption) pulumi.StringOutput
}

// ReaderOf makes a Reader of a getter.
func ReaderOf[R interface {
	comparable
	pulumi.CustomResource
}, S any](get read.Getter[R, S], value func(R) pulumi.StringOutput) Reader {
	return Reader{
		Get: func(ctx *pulumi.Context, id pulumi.Input, opts ...pulumi.ResourceOption) pulumi.StringOutput {
			r, _ := read.Get(ctx, get, "got", id, opts...)
			return value(r)
		},
		Keep: func(ctx *pulumi.Context, id pulumi.Input, opts ...pulumi.ResourceOption) pulumi.StringOutput {
			return read.Keep(ctx, get, "kept", id, value, opts...)
		},
		Find: func(ctx *pulumi.Context, id pulumi.Input, opts ...pulumi.ResourceOption) pulumi.StringOutput {
			return output.Bind(read.Find(ctx, get, "found", id, opts...), func(r R) pulumi.StringOutput {
				if r == *new(R) {
					return pulumi.String("absent").ToStringOutput()
				}
				return value(r)
			})
		},
	}
}

type object = map[string]any

// Run runs every case on a new subject, with an explicit and with a default provider.
func Run(t *testing.T, newSubject func(t *testing.T, explicit bool, fault Fault) Subject) {
	for kind, explicit := range map[string]bool{"explicit": true, "default": false} {
		for name, test := range map[string]func(*testing.T, Subject){
			"reads what the program made": made, "waits for what appears later": later, "finds": finds, "misses": misses, "keeps": keeps, "sees an update": updated,
		} {
			t.Run(kind+" "+name, func(t *testing.T) { test(t, newSubject(t, explicit, None)) })
		}
		for name, fault := range map[string]Fault{"is denied": Denied, "is unreachable": Unreachable} {
			t.Run(kind+" "+name, func(t *testing.T) { faulty(t, newSubject(t, explicit, fault)) })
		}
	}
}

func gives(t *testing.T, r Result, want object) {
	t.Helper()
	require.False(t, r.Failed, r.Text)
	require.Equal(t, want, r.Outputs, r.Text)
}

func fails(t *testing.T, r Result, texts ...string) {
	t.Helper()
	require.True(t, r.Failed, r.Text)
	for _, text := range texts {
		require.Contains(t, r.Text, text)
	}
}

func clean(t *testing.T, r Result, want object) {
	t.Helper()
	gives(t, r, want)
	require.Zero(t, r.Changes, r.Text)
}

func (s Subject) get(name string, opts ...pulumi.ResourceOption) func(*pulumi.Context) {
	return func(ctx *pulumi.Context) {
		ctx.Export("got", s.Get(ctx, pulumi.String(s.ID(name)), s.Provider(ctx), pulumi.Composite(opts...)))
	}
}

func (s Subject) find(name string) func(*pulumi.Context) {
	return func(ctx *pulumi.Context) {
		ctx.Export("found", s.Find(ctx, pulumi.String(s.ID(name)), s.Provider(ctx)))
	}
}

func made(t *testing.T, s Subject) {
	program := func(ctx *pulumi.Context) {
		on := s.Provider(ctx)
		id := s.New(ctx, "made", "7", on)
		ctx.Export("got", s.Get(ctx, id, on))
		ctx.Export("found", s.Find(ctx, id, on))
	}
	gives(t, s.Preview(program), object{})
	gives(t, s.Up(program, nil), object{"got": "7", "found": "7"})
	clean(t, s.Preview(program), object{"got": "7", "found": "7"})
}

// updated holds for a provider that replaces the object too.
func updated(t *testing.T, s Subject) {
	program := func(value string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			on := s.Provider(ctx)
			id := s.New(ctx, "made", value, on)
			ctx.Export("got", s.Get(ctx, id, on))
			ctx.Export("found", s.Find(ctx, id.ApplyT(func(string) string { return s.ID("other") }), on))
		}
	}
	s.Put("other", "5")
	gives(t, s.Up(program("7"), nil), object{"got": "7", "found": "5"})
	r := s.Preview(program("8"))
	require.False(t, r.Failed, r.Text)
	require.Contains(t, []object{{}, {"got": "8"}}, r.Outputs, r.Text)
}

// blind is what the library says where it can tell a miss only after the read.
const blind = "read.Wait and read.Find cannot tell"

func later(t *testing.T, s Subject) {
	program := s.get("late", read.Wait(2*time.Minute))
	if s.MissesBlindly {
		fails(t, s.Up(program, nil), s.ID("late"), blind)
		return
	}
	gives(t, s.Preview(program), object{})
	gives(t, s.Up(program, func() { s.Put("late", "8") }), object{"got": "8"})
	clean(t, s.Preview(program), object{"got": "8"})
}

func finds(t *testing.T, s Subject) {
	program := s.find("maybe")
	if s.MissesBlindly {
		fails(t, s.Up(program, nil), s.ID("maybe"), blind)
	} else {
		gives(t, s.Up(program, nil), object{"found": "absent"})
		clean(t, s.Preview(program), object{"found": "absent"})
	}
	s.Put("maybe", "9")
	gives(t, s.Up(program, nil), object{"found": "9"})
	clean(t, s.Preview(program), object{"found": "9"})
}

func keeps(t *testing.T, s Subject) {
	program := func(ctx *pulumi.Context) {
		ctx.Export("kept", s.Keep(ctx, pulumi.String(s.ID("brief")), s.Provider(ctx)))
	}
	s.Put("brief", "6")
	gives(t, s.Up(program, nil), object{"kept": "6"})
	s.Remove("brief")
	gives(t, s.Up(program, nil), object{"kept": "6"})
	clean(t, s.Preview(program), object{"kept": "6"})
}

func misses(t *testing.T, s Subject) {
	fails(t, s.Preview(s.get("never")), s.ID("never"))
	fails(t, s.Up(s.get("never"), nil), s.ID("never"))
}

func faulty(t *testing.T, s Subject) {
	for _, r := range []Result{s.Up(s.find("any"), nil), s.Preview(s.get("any", read.Wait(time.Hour)))} {
		fails(t, r)
		require.NotRegexp(t, "does not exist|not found|is deferred", r.Text)
	}
}
