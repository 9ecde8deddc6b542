package rule

import "testing"

func TestNoAnswerCountsWithoutProofOfItsCluster(t *testing.T) {
	for e := range every(
		flag(func(e *ClusterEvidence) *bool { return &e.BySettings }),
		flag(func(e *ClusterEvidence) *bool { return &e.IsShownByRead }),
		oneOf(func(e *ClusterEvidence, v Comparison) { e.Upstream = v }, upTo(OtherUID)...),
	) {
		witness, isProven := WitnessFor(e), e.BySettings || e.Upstream == SameUID
		law(t, e, "an answer that nothing else proves needs a witness first", !isProven && !e.IsShownByRead, witness == WitnessFirst)
		law(t, e, "a proof leaves nothing in the state", isProven, witness == NoWitness)
		law(t, e, "a read that passes at once leaves nothing more in the state", e.IsShownByRead, witness != WitnessFirst)
		law(t, e, "no wait goes on where an upstream differs", !isProven && e.Upstream == OtherUID, witness != NoWitness)
	}
}

func TestWhoRenewsAWitness(t *testing.T) {
	behind := []Upstream{{}}
	for name, c := range map[string]struct {
		facts  Facts
		renews bool
	}{
		"a Keep":                            {Facts{Kind: Keep, MayAskStack: true}, true},
		"a list":                            {Facts{Kind: List, HasOwnCheck: true, Upstreams: behind}, true},
		"a Find by ID needs none":           {Facts{Kind: Find, Upstreams: behind}, false},
		"a Get is proved by its read":       {Facts{Kind: Get, HasOwnCheck: true, Upstreams: behind}, false},
		"a preview that may not ask":        {Facts{Kind: Keep, Upstreams: behind, Offline: true}, false},
		"a read that is only for ups":       {Facts{Kind: Keep, Upstreams: behind, OnlyOnUp: true}, false},
		"a provider that is not known":      {Facts{Kind: Keep, Upstreams: behind, ProviderUnknown: true}, false},
		"a question that would fail a plan": {Facts{Kind: List, HasOwnCheck: true}, false},
	} {
		if RenewsWitness(c.facts) != c.renews {
			t.Errorf("%s: want %v", name, c.renews)
		}
	}
}
