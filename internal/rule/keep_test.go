package rule

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatEndsTheLifeOfAnUpstream(t *testing.T) {
	app := Life{Type: "T", Name: "app", ID: "1", UID: "u"}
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
		"unchanged":             {[]Life{app}, []Life{app}, false},
		"added":                 {[]Life{app}, []Life{app, other}, false},
		"dropped":               {[]Life{app, other}, []Life{other}, false},
		"renamed":               {[]Life{app}, []Life{with(func(l *Life) { l.Name = "new" })}, false},
		"UID not known":         {[]Life{app}, []Life{with(func(l *Life) { l.UID = "" })}, false},
		"a member for another":  {[]Life{member("a")}, []Life{member("b")}, false},
		"a child for another":   {[]Life{chart("a", "b")}, []Life{chart("b", "c")}, false},
		"new ID":                {[]Life{app}, []Life{with(func(l *Life) { l.ID = "2" })}, true},
		"new UID":               {[]Life{app}, []Life{with(func(l *Life) { l.UID = "v" })}, true},
		"new UID, and renamed":  {[]Life{app}, []Life{with(func(l *Life) { l.Name, l.UID, l.Indirect = "new", "v", true })}, true},
		"ended":                 {[]Life{with(func(l *Life) { l.Ended = true })}, []Life{app}, true},
		"a child shows its UID": {[]Life{chart("a")}, []Life{{Type: "C", Name: "chart", Children: []string{"a/u"}, ChildIDs: []string{"a"}}}, false},
		"one for another":       {[]Life{app}, []Life{other}, true},
		"all children new":      {[]Life{chart("a", "b")}, []Life{chart("c")}, true},
	} {
		assert.Equal(t, c.void, whyVoid(Provenance{Lives: c.then}, Provenance{Lives: c.now}) != "", name)
	}
}

func whyVoid(then, now Provenance) (reasons string) {
	for _, change := range Changes(then, now) {
		reasons += change.Reason
	}
	return reasons
}

func at(region, cluster string) Provenance {
	place := Place{Settings: map[string]string{"region": region}}
	if cluster != "" {
		place.Identity = map[string]string{"cluster": cluster}
	}
	return Provenance{Places: []Place{place}}
}

func TestAPlacesOwnWordCountsBeforeItsSettings(t *testing.T) {
	assert.Empty(t, whyVoid(at("eu", "1"), at("us", "1")))
	assert.Equal(t, "the provider now leads to another cluster", whyVoid(at("eu", "1"), at("eu", "2")))
	assert.Equal(t, `the provider's setting "region" has changed`, whyVoid(at("eu", ""), at("us", "1")))
	assert.Equal(t, "the provider no longer says where it leads", whyVoid(at("eu", "1"), at("eu", "")))
	assert.NotEmpty(t, whyVoid(Carried(at("eu", ""), at("eu", "1")), at("eu", "2")))
	assert.Empty(t, whyVoid(Provenance{}, at("us", "")))
}

func TestACarriedValueForgetsNothing(t *testing.T) {
	then, dropped, back := at("eu", ""), at("us", ""), at("eu", "")
	then.Lives, back.Lives = []Life{{Type: "T", Name: "app", ID: "1"}}, []Life{{Type: "T", Name: "app", ID: "2"}}
	carried := Carried(then, dropped)
	assert.Empty(t, whyVoid(carried, dropped))
	assert.Empty(t, whyVoid(carried, then))
	assert.Contains(t, whyVoid(carried, back), "has been replaced")
	assert.Equal(t, carried, Carried(carried, dropped))
}

func TestACredentialCountsUnlessThePlaceIsNamed(t *testing.T) {
	for beside, counts := range map[string]bool{
		"project": false, "accountId": false, "allowedAccountIds": false, "VAULT_ADDR": false, "host": false, "X_ORGANIZATION_ID": false,
		"region": true, "apiUrl": true, "endpoint": true, "impersonateServiceAccount": true, "forbiddenAccountIds": true, "DD_API_HOST": true,
	} {
		with := func(token string) Provenance {
			return Provenance{Places: []Place{{Settings: map[string]string{beside: "x"}, Variables: map[string]string{"X_ACCESS_TOKEN": token}}}}
		}
		assert.Equal(t, counts, whyVoid(with("1"), with("2")) != "", beside)
	}
}

func TestAPlaceOfFormat2IsComparedByItsSettingsAlone(t *testing.T) {
	then := Provenance{Places: []Place{{Settings: map[string]string{"token": "1"}}}}
	now := func(token string) Provenance {
		return Provenance{Places: []Place{{Settings: map[string]string{"token": token}, Variables: map[string]string{"VAULT_ADDR": "a"}}}}
	}
	assert.Empty(t, whyVoid(then, now("1")))
	assert.NotEmpty(t, whyVoid(then, now("2")))
	assert.Empty(t, whyVoid(Carried(then, now("1")), now("2")))
}
