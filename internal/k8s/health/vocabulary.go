package health

import (
	"regexp"
	"strings"
)

// A vocabulary matches a text that has one of its words, however the words are joined.
type vocabulary struct{ *regexp.Regexp }

func anyOf(words string) vocabulary {
	return vocabulary{regexp.MustCompile(` (` + strings.Join(strings.Fields(words), "|") + `) `)}
}

var boundary = regexp.MustCompile(`([a-z0-9])([A-Z])|[^a-zA-Z0-9]+`)

func (v vocabulary) in(text string) bool {
	return v.MatchString(" " + strings.ToLower(boundary.ReplaceAllString(text, "$1 $2")) + " ")
}

// The words that operators use in the types of conditions and in phases.
var (
	troubled = anyOf(`errors? errored fail(ed|ure|ures|ing)? degraded invalid stalled unhealthy unavailable unreachable missing aborted
		rejected problems? issues conflicts? warn(ings?)?`)
	warning = anyOf(`warn(ings?)?`)
	busy    = anyOf(`pending progress(ing)? reconciling creating updating update upgrading deleting terminating provisioning initializing
		installing issuing starting restarting stopping scaling deploying waiting rolling paused suspended stopped unknown out.of outdated`)
	negation = anyOf(`no not non`)
	// good words end a condition's type, or are in a phase, once all is done.
	good = anyOf(`ready available healthy succe(eded|ss|ssful) completed? established programmed reconciled synced deployed installed
		applied provisioned issued bound accepted admitted operational exists created done green online connected valid ok up.to.date`)
	// alive words are good in a phase, unless the object is a job. As conditions they mean that the controller is at work.
	alive    = anyOf(`running active`)
	finished = anyOf(`available completed? succe(eded|ss|ssful) running ready`)
	past     = anyOf(`history previous last`)
	// finalPhase is a failure, as CreateFailed is, or a refusal of the spec. An error is neither: controllers try again after one.
	finalPhase = regexp.MustCompile(`(?i)^(\w*[ _-]?failed|failure|rejected|denied|invalid)$`)
	phaseKey   = regexp.MustCompile(`^(phase|state|status|health)$|[a-z](Phase|State|Status)$`)
)

// readyFlags are the booleans in a status that speak for a whole object.
var readyFlags = []string{"ready", "isReady", "readyToUse", "readyForUse", "healthy", "isHealthy"}

// summaries are the types of condition that speak for a whole object.
var summaries = []string{"Ready", "Available", "Healthy", "Succeeded", "Reconciled", "Synced", "Programmed"}

// A controller has given up if one of finalConditions is true, or if Ready, or some work such as Issuing, is false for one of finalReasons.
var (
	finalConditions = []string{"Stalled", "Failed", "InvalidSpec", "SpecError", "InvalidRequest", "Denied"}
	finalReasons    = []string{"Failed", "Denied"}
)
