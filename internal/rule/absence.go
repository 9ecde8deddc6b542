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
