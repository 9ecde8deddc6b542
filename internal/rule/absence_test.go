package rule

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func providerSaid(w Wording) TryEvidence {
	no := func() bool { return false }
	return TryEvidence{IsProviders: true, Wording: w, RetryIf: no, AbsentIf: no}
}

// outcome is what a request does next, after an error of its provider.
func outcome(f Facts, e TryEvidence) Action {
	if f.Object.Sighting = AfterTry(f, e); f.Object.Sighting == Unseen {
		return Fail
	}
	return Decide(f).Action
}

func TestWhatFollowsFromAProvidersError(t *testing.T) {
	var (
		optional = Facts{Kind: TryLookup, OnMiss: MissIsNil}
		waiting  = Facts{Kind: Lookup, Waits: true}
		named    = providerSaid(OtherWords)
		stateful = providerSaid(RefusedID)
	)
	named.AbsentIf, stateful.LacksState = func() bool { return true }, true
	for name, row := range map[string]struct {
		facts    Facts
		evidence TryEvidence
		want     Action
	}{
		"a known miss is nil":                         {optional, providerSaid(KnownMiss), UseFallback},
		"so is what AbsentIf names":                   {optional, named, UseFallback},
		"what sounds like one fails":                  {optional, providerSaid(LikeMiss), Fail},
		"at once, even with a RetryIf":                {Facts{Kind: TryLookup, OnMiss: MissIsNil, Waits: true}, providerSaid(LikeMiss), Fail},
		"but a mock is believed":                      {Facts{Kind: TryLookup, OnMiss: MissIsNil, Mode: Mocks}, providerSaid(LikeMiss), UseFallback},
		"a wait outlasts a known miss":                {waiting, providerSaid(KnownMiss), Wait},
		"and what sounds like one":                    {waiting, providerSaid(LikeMiss), Wait},
		"and what AbsentIf names":                     {waiting, named, Wait},
		"and a passing fault":                         {waiting, providerSaid(PassingFault), Wait},
		"but not several results":                     {waiting, providerSaid(Several), Fail},
		"a Get waits out what sounds like a miss":     {Facts{Kind: Get, Waits: true}, providerSaid(LikeMiss), Wait},
		"a Gone fails on it":                          {Facts{Kind: Gone, OnMiss: MissIsDone, Waits: true}, providerSaid(LikeMiss), Fail},
		"a read with state need not wait for a check": {Facts{Kind: Get, Waits: true}, stateful, Read},
		"and has the last word in a Find":             {Facts{Kind: Find, OnMiss: MissIsNil}, stateful, Read},
		"and in a Keep":                               {Facts{Kind: Keep, OnMiss: MissIsStored, CheckSawObjectBefore: true}, stateful, Read},
	} {
		assert.Equal(t, row.want, outcome(row.facts, row.evidence), name)
	}
}

func TestNoOtherErrorConcludesAnything(t *testing.T) {
	for kind, onMiss := range map[Kind]Miss{Find: MissIsNil, TryLookup: MissIsNil, Keep: MissIsStored, Gone: MissIsDone} {
		for _, wording := range []Wording{OtherWords, LikeMiss, PassingFault, Several, RefusedID} {
			for bits := range 1 << 4 {
				f, e := Facts{Kind: kind, OnMiss: onMiss, Waits: bits&1 != 0, Preview: bits&2 != 0, CheckSawObjectBefore: bits&4 != 0}, providerSaid(wording)
				e.LacksState = bits&8 != 0
				assert.NotEqual(t, UseFallback, outcome(f, e), "%+v %v", f, wording)
				// A check of a Gone passes if there is no object.
				assert.False(t, kind == Gone && AfterTry(f, e) == Ready, "%+v %v", f, wording)
				f.Object.Sighting = AfterTry(f, e)
				assert.NotEqual(t, UseFallback, AtTimeout(f, true), "%+v %v", f, wording)
			}
		}
	}
}
