package rule

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatEndsTheLifeOfAnUpstream(t *testing.T) {
	app := Life{Type: "T", Name: "app", ID: "1", UID: "u", Marker: "m", Mark: "a"}
	with := func(change func(*Life)) Life {
		l := app
		change(&l)
		return l
	}
	other := Life{Type: "T", Name: "other", ID: "2"}
	member := func(name string) Life { return Life{Type: "T", Name: name, ID: name, Indirect: true} }
	chart := func(children ...string) Life { return Life{Type: "C", Name: "chart", Children: children} }
	for name, c := range map[string]struct {
		then, now []Life
		void      bool
	}{
		"unchanged":            {[]Life{app}, []Life{app}, false},
		"added":                {[]Life{app}, []Life{app, other}, false},
		"dropped":              {[]Life{app, other}, []Life{other}, false},
		"renamed":              {[]Life{app}, []Life{with(func(l *Life) { l.Name, l.Marker, l.Mark = "new", "n", "b" })}, false},
		"UID not known":        {[]Life{app}, []Life{with(func(l *Life) { l.UID = "" })}, false},
		"a member for another": {[]Life{member("a")}, []Life{member("b")}, false},
		"a child for another":  {[]Life{chart("a", "b")}, []Life{chart("b", "c")}, false},
		"new ID":               {[]Life{app}, []Life{with(func(l *Life) { l.ID = "2" })}, true},
		"new UID":              {[]Life{app}, []Life{with(func(l *Life) { l.UID = "v" })}, true},
		"new UID, and renamed": {[]Life{app}, []Life{with(func(l *Life) { l.Name, l.UID, l.Indirect = "new", "v", true })}, true},
		"new mark":             {[]Life{app}, []Life{with(func(l *Life) { l.Mark = "b" })}, true},
		"one for another":      {[]Life{app}, []Life{other}, true},
		"all children new":     {[]Life{chart("a", "b")}, []Life{chart("c")}, true},
	} {
		assert.Equal(t, c.void, WhyVoid(Provenance{Lives: c.then}, Provenance{Lives: c.now}) != "", name)
	}
}

func at(region, cluster string) Provenance {
	place := Place{Settings: map[string]string{"region": region}}
	if cluster != "" {
		place.Identity = map[string]string{"cluster": cluster}
	}
	return Provenance{Places: []Place{place}}
}

func TestAPlacesOwnWordCountsBeforeItsSettings(t *testing.T) {
	assert.Empty(t, WhyVoid(at("eu", "1"), at("us", "1")))
	assert.Equal(t, "the provider now leads to another cluster", WhyVoid(at("eu", "1"), at("eu", "2")))
	assert.Equal(t, `the provider's setting "region" has changed`, WhyVoid(at("eu", "1"), at("us", "")))
	assert.Empty(t, WhyVoid(Provenance{}, at("us", "")))
}

func TestACarriedValueForgetsNothing(t *testing.T) {
	then, dropped, back := at("eu", ""), at("us", ""), at("eu", "")
	then.Lives, back.Lives = []Life{{Type: "T", Name: "app", ID: "1"}}, []Life{{Type: "T", Name: "app", ID: "2"}}
	carried := Carried(then, dropped)
	assert.Empty(t, WhyVoid(carried, dropped))
	assert.Empty(t, WhyVoid(carried, then))
	assert.Contains(t, WhyVoid(carried, back), "has been replaced")
	assert.Equal(t, carried, Carried(carried, dropped))
}
