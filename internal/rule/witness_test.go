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
