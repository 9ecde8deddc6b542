package k8s

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/redact"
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
		rejected warning`)
	busy = anyOf(`pending progress(ing)? reconciling creating updating update upgrading deleting terminating provisioning initializing
		installing issuing starting restarting stopping scaling deploying waiting rolling paused suspended stopped unknown`)
	negation = anyOf(`no not non`)
	// good words end a condition's type, or are in a phase, once all is done.
	good = anyOf(`ready available healthy succe(eded|ss|ssful) completed? established programmed reconciled synced deployed installed
		applied provisioned issued bound accepted admitted operational exists created done green online connected valid ok up.to.date`)
	// alive words are good in a phase, unless the object is a job. As conditions they mean that the controller is at work.
	alive    = anyOf(`running active`)
	finished = anyOf(`available completed? succe(eded|ss|ssful) running ready`)
	past     = anyOf(`history previous last`)
	phaseKey = regexp.MustCompile(`^(phase|state|status|health)$|[a-z](Phase|State|Status)$`)
)

// summaries are the types of condition that speak for a whole object.
var summaries = []string{"Ready", "Available", "Healthy", "Succeeded", "Reconciled", "Synced", "Programmed"}

// A controller has given up if one of finalConditions is true, or if Ready, or some work such as Issuing, is false for one of finalReasons.
var (
	finalConditions = []string{"Stalled", "Failed", "InvalidSpec", "InvalidRequest", "Denied"}
	finalReasons    = []string{"Failed", "Denied"}
)

// sign is what one part of a status says.
type sign struct {
	state State
	// decisive is true if it can call the object healthy, or overrule what does. Other signs count only where none is.
	decisive bool
	text     string
}

// byConvention judges a custom resource. Some sign must say that it is healthy, and none of equal weight may disagree.
func byConvention(obj *unstructured.Unstructured) (State, string) {
	status := statusOf(obj)
	if len(status) == 0 {
		return Progressing, "it has no status yet"
	}
	signs := slices.Concat(conditionSigns(obj, status), phaseSigns(status), flagSigns(obj), nestedSigns(obj, status, maxNesting))
	first := func(state State, decisive bool) string {
		for _, s := range signs {
			if s.state == state && s.decisive == decisive {
				return s.text
			}
		}
		return ""
	}
	switch failed, against, decided := first(Failed, true), first(Progressing, true), first(Healthy, true); {
	// An operator that says both is still at work, or reports on something else.
	case failed != "" && decided == "":
		return Failed, failed
	case failed != "" || against != "":
		return Progressing, cmp.Or(failed, against)
	case decided != "":
		return Healthy, decided
	case first(Progressing, false) == "" && first(Healthy, false) != "":
		return Healthy, first(Healthy, false)
	}
	return Progressing, cmp.Or(first(Progressing, false),
		"nothing in its status says that it is ready, so it may need kube.Until; it has "+redact.List(slices.Collect(maps.Keys(status))))
}

func stateIf(healthy bool) State {
	if healthy {
		return Healthy
	}
	return Progressing
}

func flagSigns(obj *unstructured.Unstructured) (signs []sign) {
	status := statusOf(obj)
	for _, flag := range []string{"ready", "healthy"} {
		if set, ok := status[flag].(bool); ok {
			signs = append(signs, sign{stateIf(set), true, fmt.Sprintf("status.%s is %v", flag, set)})
		}
	}
	for _, count := range []string{"readyReplicas", "availableReplicas", "updatedReplicas"} {
		if text := shortfall(obj, count); text != "" && status[count] != nil {
			signs = append(signs, sign{Progressing, true, text})
		}
	}
	if n, _ := status.number("readyReplicas"); n > 0 && record(obj.Object).part("spec")["replicas"] != nil {
		signs = append(signs, sign{Healthy, false, "all its replicas are ready"})
	}
	return signs
}

// maxNesting is how deep a status is searched for the reports of its parts.
const maxNesting = 4

// nestedSigns are those of the parts of a status, as where a route reports once for each gateway. None is decisive.
func nestedSigns(obj *unstructured.Unstructured, status record, depth int) (signs []sign) {
	for _, key := range slices.Sorted(maps.Keys(status)) {
		if key == "conditions" || depth == 0 || past.in(key) {
			continue
		}
		for _, part := range append(status.list(key), status.part(key)) {
			for _, s := range slices.Concat(conditionSigns(obj, part), phaseSigns(part), nestedSigns(obj, part, depth-1)) {
				signs = append(signs, sign{stateIf(s.state == Healthy), false, s.text})
			}
		}
	}
	return signs
}

func conditionSigns(obj *unstructured.Unstructured, status record) (signs []sign) {
	isReady := slices.ContainsFunc(conditionsOf(status), func(c record) bool { return c.text("type") == "Ready" && c.text("status") == "True" })
	for _, c := range conditionsOf(status) {
		kind, reason := c.text("type"), c.text("reason")
		yes, no := strings.EqualFold(c.text("status"), "True"), strings.EqualFold(c.text("status"), "False")
		summary := slices.Contains(summaries, kind)
		switch old := lag(obj, c); {
		case old != "":
			signs = append(signs, sign{Progressing, summary, kind + " is " + old})
		// A renewal can fail while what was issued before still serves.
		case no && busy.in(kind) && reason == "Failed" && isReady:
		case yes && slices.Contains(finalConditions, kind), no && (busy.in(kind) || kind == "Ready") && slices.Contains(finalReasons, reason),
			no && (kind == "Succeeded" && !busy.in(reason) || kind == "Progressing" && reason == "ProgressDeadlineExceeded"):
			signs = append(signs, sign{Failed, true, describe(c)})
		case summary:
			signs = append(signs, sign{stateIf(yes), true, describe(c)})
		// A Deployment's Progressing stays true once it has finished, and many operators copy that.
		case kind == "Progressing" && (yes && finished.in(reason) || no && !troubled.in(reason)):
		case no && strings.HasSuffix(kind, "Ready") && !negation.in(kind) && c.text("severity") == "",
			kind == "Progressing", yes && (troubled.in(kind) || busy.in(kind)) != negation.in(kind):
			signs = append(signs, sign{Progressing, true, describe(c)})
		case troubled.in(kind) || busy.in(kind) || alive.in(kind) || negation.in(kind):
		case !yes || good.in(kind):
			signs = append(signs, sign{stateIf(yes), false, describe(c)})
		}
	}
	return signs
}

// maxPhaseWords is about where a phase becomes a sentence, in which a good word proves nothing.
const maxPhaseWords = 3

func phaseSigns(status record) (signs []sign) {
	for _, key := range slices.Sorted(maps.Keys(status)) {
		nested := status.part(key)
		phase := cmp.Or(status.text(key), nested.text("phase"), nested.text("state"), nested.text("status"), nested.text("health"))
		if phase == "" || !phaseKey.MatchString(key) || past.in(key) || strings.HasPrefix(key, "desired") {
			continue
		}
		s := sign{text: fmt.Sprintf("its %s is %s", key, phase), decisive: key == strings.ToLower(key)}
		if message := status.text("message"); message != "" {
			s.text += ": " + message
		}
		switch {
		case s.decisive && slices.Contains([]string{"failed", "failure"}, strings.ToLower(phase)):
			s.state = Failed
		case troubled.in(phase) || busy.in(phase) || negation.in(phase):
		case strings.Count(phase, " ") > maxPhaseWords:
			s.decisive = false
		case good.in(phase), alive.in(phase) && status["active"] == nil && status["succeeded"] == nil:
			s.state, s.decisive = Healthy, false
		default:
			s.decisive = false
		}
		signs = append(signs, s)
	}
	return signs
}

// shortfall says how one count of the status falls short of the replicas that there should be, or is "".
func shortfall(obj *unstructured.Unstructured, count string) string {
	wanted, _ := record(obj.Object).part("spec").number("replicas")
	there, _ := statusOf(obj).number("replicas")
	if n, _ := statusOf(obj).number(count); n < max(wanted, there) {
		return fmt.Sprintf("%s is %d of %d", count, n, max(wanted, there))
	}
	return ""
}
