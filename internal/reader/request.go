package reader

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// request is one call of a function of package read. It is passed by value, and never changes.
type request struct {
	ctx   *pulumi.Context
	run   *run.Run
	world world
	kind  rule.Kind
	// name is the one that the program gave. For After and Settled it is that of the function.
	name string
	// outer is what the Afters around the request pass on to it.
	outer enclosure
	opts  option.Parsed
	// origin marks the request's outputs while they are pending, so that its users can be told from other resources.
	origin *sdk.Origin

	// The rest is set by withType.

	// token is the type of the object, or "" if there is none. objectType is the one under which dialects know it.
	token, objectType string
	settings          option.Settings
	limit             limit
	offline           bool
}

// newRequest takes the options apart. The result is usable even with an error.
func newRequest(ctx *pulumi.Context, kind rule.Kind, name string, opts []pulumi.ResourceOption) (r request, err error) {
	r = request{ctx: ctx, run: run.Of(ctx), world: worldOf(ctx), kind: kind, name: name, outer: enclosureOf(ctx)}
	r.opts, err = option.Parse(opts)
	r.origin = &sdk.Origin{IsRead: true, Parent: r.opts.All.Parent}
	r.origin.WaitsFor(value.OutputsSoFar(r.opts.DependsOnInputs), append(r.opts.All.DependsOn, r.opts.All.Provider)...)
	if r.outer.origin != nil {
		r.outer.origin.WaitsFor(nil, r.origin)
	}
	return r, err
}

// withType returns the request with its options applied to a type of object.
func (r request) withType(token, objectType string) (_ request, err error) {
	r.token, r.objectType = token, objectType
	if r.settings, err = r.opts.Settings(r.kind, objectType); err != nil {
		return r, err
	}
	r.origin.WaitsFor(nil, r.settings.Upstreams...)
	r.settings.Tracker = cmp.Or(r.settings.Tracker, r.run.TracksAll.Load())
	if r.offline, err = admitOffline(r.ctx, r.world); err != nil {
		return r, err
	}
	r.limit, err = newLimit(r.settings.Timeout)
	return r, err
}

func (r request) dialect() dialect.Dialect { return r.world.dialect(r.objectType) }

// checkEvery returns an error for a read.Every that would have no effect.
func (r request) checkEvery() error {
	if r.settings.Every > 0 && !r.settings.Waits {
		return errors.New("read.Every: this read makes one try only: add read.Wait, or drop the option")
	}
	return nil
}

// facts returns those that are known from the start.
func (r request) facts() rule.Facts {
	return rule.Facts{
		Mode: r.world.mode(), Preview: r.ctx.DryRun(), Offline: r.offline,
		Kind: r.kind, OnMiss: rule.MeaningOfMiss(r.kind, r.settings.WaitsForObject, false), OnlyOnUp: r.settings.OnlyOnUp, Waits: r.settings.Waits,
		HasProducers: r.settings.Producers != nil,
	}
}

// label names the request as messages do. id is "" if it is unknown or secret.
func (r request) label(id string) string {
	switch name := "read " + redact.Quote(r.name); {
	case r.kind == rule.Value:
		return r.name
	case r.token == "":
		return name
	case id == "":
		return fmt.Sprintf("%s (%s)", name, redact.Line(r.token))
	default:
		return fmt.Sprintf("%s (%s %s)", name, redact.Line(r.token), redact.Quote(id))
	}
}

const offlineVariable = "READAFTER_OFFLINE"

// admitOffline reads the variable, and returns an error if this run cannot honour it.
func admitOffline(ctx *pulumi.Context, w world) (offline bool, err error) {
	text := strings.TrimSpace(os.Getenv(offlineVariable))
	if offline, err = strconv.ParseBool(cmp.Or(text, "0")); err != nil {
		return false, fmt.Errorf("%s is %s: set it to 1, or unset it", offlineVariable, redact.Quote(text))
	}
	return offline, admit(rule.Facts{Mode: w.mode(), Preview: ctx.DryRun(), Offline: offline})
}

// admit is rule.Admit, with a refusal as an error.
func admit(f rule.Facts) error {
	if refusal := rule.Admit(f); refusal != "" {
		return errors.New(refusal)
	}
	return nil
}
