package helm

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// Upgrade is what the update of a release will do. It is safe for concurrent use.
type Upgrade struct {
	// Unrendered says why nothing is known of it, or is "". Its methods need that to be "".
	Unrendered string

	namespace           string
	installed, rendered manifest
	templates           templates
	// again renders the chart a second time, which shows what is random. That is needed only for an object that differs from the installed one.
	again func() manifest
	// changesNothing is worked out once, since it compares every object.
	changesNothing func() bool
}

// newUpgrade calls render once, and keeps it for a second time.
func newUpgrade(planned settings, installed *dialect.HelmRevision, render func() ([]map[string]any, error)) *Upgrade {
	u := &Upgrade{namespace: planned.text("namespace"), templates: newTemplates(installed.Templates, installed.Values, planned.part("values"))}
	rendering := func() (manifest, error) {
		m := manifest{entries: map[dialect.Object]entry{}}
		objects, err := render()
		for _, object := range objects {
			m.add(u.namespace, "", object)
		}
		return m, err
	}
	var err error
	u.installed = newManifest(u.namespace, installed.Objects)
	u.rendered, err = rendering()
	switch {
	case err != nil:
		return &Upgrade{Unrendered: "its chart cannot be rendered"}
	case u.installed.hasTwins || u.rendered.hasTwins:
		return &Upgrade{Unrendered: "its chart has two objects of one name"}
	}
	u.again = sync.OnceValue(func() manifest {
		m, _ := rendering() // After a failure it has no objects, so it confirms no field.
		return m
	})
	u.changesNothing = sync.OnceValue(func() bool {
		// The rendering leaves out a hook that also runs in tests, and the record has it.
		hasHook := u.rendered.hasUpgradeHook || slices.ContainsFunc(installed.HookEvents, isOfUpgrade)
		return !hasHook && !planned.is("recreatePods") && u.templates.arePure(u.installed) && u.hasSame(func(dialect.Object) bool { return true },
			func(was, now entry) bool { return value.Differences(was.fields, now.fields) == nil })
	})
	return u
}

// hasSame reports whether the same objects are among those that count before and after the upgrade, and each is alike in both.
func (u *Upgrade) hasSame(counts func(dialect.Object) bool, isAlike func(was, now entry) bool) bool {
	for _, m := range []manifest{u.installed, u.rendered} {
		for key := range m.entries {
			was, isInstalled := u.installed.entries[key]
			now, isRendered := u.rendered.entries[key]
			if counts(key) && (!isInstalled || !isRendered || !isAlike(was, now)) {
				return false
			}
		}
	}
	return true
}

// ChangesNothing reports whether the whole manifest stays as it is, and no hook runs.
func (u *Upgrade) ChangesNothing() bool { return u.changesNothing() }

// KeepsCandidates reports whether a selector that has the given words finds the same objects of a kind in the manifest after the upgrade.
func (u *Upgrade) KeepsCandidates(kind dialect.Object, words []string) bool {
	return u.hasSame(func(o dialect.Object) bool { return o.Kind == kind.Kind }, func(was, now entry) bool {
		labels := slices.DeleteFunc(value.Differences(was.fields, now.fields), func(p value.Path) bool { return !p.Overlaps(value.Path{"metadata", "labels"}) })
		return len(labels) == 0 || !dialect.MentionsLabel(dialect.NewUpdate(labels, slices.Clip), words)
	})
}

// ChangesAProducer reports whether an object other than o comes, goes or changes in more than its labels, and has a controller that may write to others.
func (u *Upgrade) ChangesAProducer(o dialect.Object) bool {
	own := u.keyOf(o)
	return !u.hasSame(func(other dialect.Object) bool { return other != own && dialect.MayProduce(other.Token()) }, func(was, now entry) bool {
		changed := value.Differences(was.fields, now.fields)
		return changed == nil || dialect.NewUpdate(changed, slices.Clip).OnlyLabels
	})
}

// keyOf returns the key of an object that is read. An ID with no namespace is of a kind that has none, or else means "default".
func (u *Upgrade) keyOf(o dialect.Object) dialect.Object {
	inRelease := o
	inRelease.Namespace = u.namespace
	if o.Namespace == "" && u.rendered.entries[inRelease].isBare {
		return inRelease
	}
	o.Namespace = cmp.Or(o.Namespace, "default")
	return o
}

// Has reports whether the installed manifest has an object.
func (u *Upgrade) Has(o dialect.Object) bool {
	_, has := u.installed.entries[u.keyOf(o)]
	return has
}

// FateOf says what becomes of an object that the upgrade Has. isSpared is true if the user has ruled out what is merely in doubt.
func (u *Upgrade) FateOf(o dialect.Object, isSpared bool) rule.Manifest {
	key := u.keyOf(o)
	if _, stays := u.rendered.entries[key]; !stays {
		return rule.ObjectGoes
	}
	if slices.ContainsFunc(u.Edits(o, u.installed.entries[key].fields), func(e value.Edit) bool { return !e.IsDoubt || !isSpared }) {
		return rule.ObjectChanges
	}
	return rule.ObjectStays
}

// Edits returns what the upgrade will do to an object that it Has and keeps, and that has the outputs live now. The doubts come last.
func (u *Upgrade) Edits(o dialect.Object, live resource.PropertyMap) []value.Edit {
	key := u.keyOf(o)
	installed := u.installed.entries[key]
	before, after := installed.fields, u.rendered.entries[key].fields

	// A field on which two renderings disagree is in doubt, and is taken to stay for the rest of the comparison.
	var doubts []value.Path
	if value.Differences(before, after) != nil {
		doubts = value.Differences(after, u.again().entries[key].fields)
	}
	for _, path := range doubts {
		after = value.With(after, path, value.Part(before, path))
	}
	edits := dialect.SpecEdits(before, after, live)

	body, metadata := u.templates.doubts(installed.template)
	for _, field := range after.StableKeys() {
		if body && !slices.Contains([]resource.PropertyKey{"apiVersion", "kind", "metadata"}, field) {
			doubts = append(doubts, value.Path{string(field)})
		}
	}
	if metadata {
		doubts = append(doubts, value.Path{"metadata", "labels"}, value.Path{"metadata", "annotations"})
	}
	// Helm sets a field back that something else has changed, even if the manifest leaves it as it was.
	for _, path := range driftOf(before, live) {
		if !slices.ContainsFunc(edits, func(e value.Edit) bool { return e.Path.Overlaps(path) }) {
			doubts = append(doubts, path)
		}
	}
	for _, path := range doubts {
		edits = append(edits, value.Doubt(path))
	}
	return edits
}

// driftOf returns the paths at which a live object no longer has what its manifest sets. The API server drops empty values, so those do not count.
func driftOf(installed, live resource.PropertyMap) (drifted []value.Path) {
	var visit func(path value.Path, v resource.PropertyValue)
	visit = func(path value.Path, v resource.PropertyValue) {
		path = slices.Clip(path)
		switch {
		case value.IsZero(v), len(path) == 1 && path[0] == "status":
		case v.IsObject():
			for _, key := range v.ObjectValue().StableKeys() {
				visit(append(path, string(key)), v.ObjectValue()[key])
			}
		case v.IsArray():
			for i, item := range v.ArrayValue() {
				visit(append(path, i), item)
			}
		default:
			given, stored := fmt.Sprint(v.V), fmt.Sprint(value.Bare(value.Part(live, path)).V)
			if given != stored && !isSameQuantity(given, stored) {
				drifted = append(drifted, path)
			}
		}
	}
	visit(nil, resource.NewProperty(installed))
	return drifted
}

var quantity = regexp.MustCompile(`^([0-9.]+(?:e\+?[0-9]+)?)([mkKMGTPE]?)(i?)$`)

// isSameQuantity reports whether two texts are one amount, as "0.5" and "500m" are. The API server respells those.
func isSameQuantity(a, b string) bool {
	amount := func(text string) float64 {
		parts := quantity.FindStringSubmatch(text)
		if parts == nil {
			return math.NaN()
		}
		number, err := strconv.ParseFloat(parts[1], 64)
		if err != nil {
			return math.NaN()
		}
		base, power := 1000.0, 0
		if parts[3] == "i" {
			base = 1024
		}
		if parts[2] != "" {
			power = strings.Index("m KMGTPE", strings.ReplaceAll(parts[2], "k", "K")) - 1
		}
		return math.Round(number * math.Pow(base, float64(power+1)) / base * 1000)
	}
	return amount(a) == amount(b)
}
