package rule

// TryEvidence is the result of one try of a check.
type TryEvidence struct {
	// Saw is what the try made of the object. It is Unseen for an error.
	Saw Sighting
	// IsProviders is true if that error is a provider's, of a lookup or of an existence check. Wording is then what its text says.
	IsProviders bool
	Wording     Wording
	// LacksState is true of an existence check that went without the state which the read will send.
	LacksState bool
	// RetryIf and AbsentIf report whether such an option names the error. They run the user's code, so they are asked only where it matters.
	RetryIf, AbsentIf func() bool
}

// AfterTry says what a try counts as. Unseen means that its error is final.
func AfterTry(f Facts, e TryEvidence) Sighting {
	switch {
	// No later check could take an ID that this one has refused, so the read need not wait.
	case e.LacksState && e.Wording == RefusedID && f.OnMiss == MissIsError:
		return Ready
	case (e.Saw == Unseen || e.Saw == Unsure || e.Saw == GivenUp) && e.RetryIf():
		return Unready
	case !e.IsProviders:
		return e.Saw
	case f.Kind.isLookup():
		return afterLookupError(f, e)
	}
	return afterCheckError(f, e)
}
