package rule

// Holding is whether a resource in the stack that has an object's type and ID is that object, or a namesake in another place.
type Holding int

// The answers, of which a later one outweighs an earlier.
const (
	NotHeld Holding = iota
	MayBeHeld
	Held
)

// HoldingEvidence is about the providers that may have made a resource in the stack. The stack does not say which of them did.
type HoldingEvidence struct {
	// ByOurs is true if the request's provider may have: it is in the stack, and led to the same place then as it does now.
	ByOurs bool
	// ByOther is true if another one in the stack may have.
	ByOther bool
	// IsOwnRead is true if the resource is the request's own read, as the last up left it.
	IsOwnRead bool
}

// HoldingOf says whether the stack holds a request's object. Two providers may lead to one place, so it never rules that out.
func HoldingOf(e HoldingEvidence) Holding {
	if e.ByOurs && (!e.ByOther || e.IsOwnRead) {
		return Held
	}
	return MayBeHeld
}
