package rule

// TryEvidence is the result of one try of a check.
type TryEvidence struct {
	// Saw is what the try made of the object. It is Unseen for an error.
	Saw Sighting
	// Sounds is what the words of a lookup's error suggest: Missing, Unsure for a fault that may pass, and else Unseen.
	Sounds Sighting
	// IsNamed reports whether a read.RetryIf names the error or the reason. That runs the user's code, so it is asked only where it matters.
	IsNamed func() bool
}

// AfterTry says what a try counts as. Unseen means that its error is final.
func AfterTry(f Facts, e TryEvidence) Sighting {
	switch {
	case (e.Saw == Unseen || e.Saw == Unsure || e.Saw == GivenUp) && e.IsNamed():
		return Unready
	// Otherwise every error of a lookup is final.
	case e.Saw == Unseen && (f.Kind == TryLookup || f.Waits && !f.HasRetryIf || MissMayDefer(f)):
		return e.Sounds
	}
	return e.Saw
}
