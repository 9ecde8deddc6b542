package rule

// Wording is what the text of a provider's error says. Package absence finds that out.
type Wording int

// The wordings.
const (
	// OtherWords are those of a denial, or of any error that is none of the below.
	OtherWords Wording = iota
	// KnownMiss is in a shape that this provider is known to use for a miss of the very object.
	KnownMiss
	// LikeMiss merely sounds like a miss. What is missing may be a login, a route or a project.
	LikeMiss
	// PassingFault is a fault that may pass, such as throttling.
	PassingFault
	// Several says that more than one object fits.
	Several
	// RefusedID is what an importer says of an ID that only a read with state can use.
	RefusedID
)

// The tables below keep one promise: only a KnownMiss, or an error that read.AbsentIf names, comes to Missing, from which a request
// concludes nil, gone or "use the stored value". A LikeMiss is at most Unready, which can only be waited out, deferred or failed.

func (k Kind) isLookup() bool { return k == Lookup || k == TryLookup }

// mayBeTriedAgain reports whether a miss would make the request wait or defer, and not conclude anything.
func mayBeTriedAgain(f Facts) bool {
	return f.Waits && f.OnMiss == MissIsError || MissMayDefer(f) && f.OnMiss != MissIsDone
}

// afterLookupError is AfterTry for the error of a lookup.
func afterLookupError(f Facts, e TryEvidence) Sighting {
	switch {
	// Such a lookup fails on a miss as on any error, so the provider's own words serve best.
	case f.Kind == Lookup && !mayBeTriedAgain(f):
		return Unseen
	case e.Wording == KnownMiss, e.AbsentIf():
		return Missing
	// A mock's error has the words of the user's test, and not those of a provider.
	case e.Wording == LikeMiss && f.Mode != Engine:
		return Missing
	case e.Wording == LikeMiss && mayBeTriedAgain(f):
		return Unready
	case e.Wording == PassingFault:
		return Unsure
	}
	return Unseen
}

// afterCheckError is AfterTry for the error of an existence check. A dialect gives a KnownMiss as Missing, and a PassingFault as Unsure, so neither comes here.
func afterCheckError(f Facts, e TryEvidence) Sighting {
	onlyReadCanTell := e.LacksState && (e.Wording == LikeMiss || e.Wording == RefusedID) && f.OnMiss != MissIsDone
	switch {
	// Inconclusive would give the stored value here, where the read must have the last word.
	case onlyReadCanTell && f.OnMiss == MissIsStored && f.CheckSawObjectBefore:
		return Ready
	case onlyReadCanTell:
		return Inconclusive
	case e.Wording == LikeMiss && mayBeTriedAgain(f):
		return Unready
	}
	return Unseen
}

// AdviceOnError returns the lines that follow a final error, or "".
func AdviceOnError(f Facts, e TryEvidence) string {
	switch {
	case e.Wording == Several && f.Kind.isLookup() && len(f.Upstreams) > 0:
		return "it follows " + Names(f.Upstreams) + ": what a replacement leaves behind matches too, and Pulumi deletes that only after an up has succeeded\n" +
			"  if there was one, look up by something that only the new object has, such as its ID or a tag that changes with it"
	case e.LacksState && (e.Wording == LikeMiss || e.Wording == RefusedID):
		return "pass the ID that pulumi import takes, with no read.WithState"
	case e.Wording != LikeMiss, f.OnMiss == MissIsError:
		return ""
	case f.Kind == TryLookup:
		return "this sounds like a miss, but what is missing may be something else, such as a login or a project\n" +
			"  if it means that the object does not exist, name it in read.AbsentIf"
	}
	return "this sounds like a miss, but an error of a read does not show that the object is missing\n" +
		"  mend what it names; if it is how this provider reports a miss, use read.TryLookup with read.AbsentIf"
}
