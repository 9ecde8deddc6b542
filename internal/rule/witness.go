package rule

// Comparison is what an upstream that a provider manages shows of the cluster that our own client reaches.
type Comparison int

// The things that it can show.
const (
	// NothingToCompare is for a request that has no such upstream.
	NothingToCompare Comparison = iota
	// SameUID is proof that both reach one cluster.
	SameUID
	// OtherUID is no proof of another cluster: the object may have been deleted or made anew behind Pulumi's back.
	OtherUID
)

// ClusterEvidence is what is known of whether our own client reaches the cluster of a provider.
//
// A witness is a read that the state keeps, so every run of a program must want the same. That is why
// nothing here comes from other requests, which may or may not have had their turn.
type ClusterEvidence struct {
	// BySettings is true if the provider's settings leave no choice of cluster.
	BySettings bool
	Upstream   Comparison
	// IsShownByRead is true if the request has no result but a read through that provider, whose UID is compared in any case.
	IsShownByRead bool
}

// Witness says whether the provider must read some object only to show which cluster it reaches.
type Witness int

// The answers.
const (
	NoWitness Witness = iota
	// WitnessUnlessReady lets an object that passes at once go on to its read. One that does not may be another cluster's.
	WitnessUnlessReady
	WitnessFirst
)

// WitnessFor says who needs a witness.
func WitnessFor(e ClusterEvidence) Witness {
	switch {
	case e.BySettings, e.Upstream == SameUID:
		return NoWitness
	case !e.IsShownByRead:
		return WitnessFirst
	case e.Upstream == OtherUID:
		return WitnessUnlessReady
	}
	return NoWitness
}

// RenewsWitness reports whether a preview that defers a request reads the stored witness of its provider all the same.
// The up of that request may need the witness, and the engine refuses an up that keeps what its saved plan drops.
func RenewsWitness(f Facts) bool {
	mayNeedOne := f.Kind == Keep || f.Kind != Get && f.HasOwnCheck
	mayAskCluster := !f.OnlyOnUp && !f.Offline && !f.ProviderUnknown
	return mayNeedOne && mayAskCluster && (f.MayAskStack || len(f.Upstreams) > 0)
}
