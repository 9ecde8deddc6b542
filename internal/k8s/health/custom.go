package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/redact"
)

// word is what the name of a phase suggests of the object, by the lists in vocabulary.go.
type word int

const (
	noWord word = iota
	unknownWord
	goodWord
	// badWord tells of trouble or of work under way, and finalWord of an end to all tries.
	badWord
	finalWord
)

// sign is what one part of a status says.
type sign struct {
	state State
	// decisive is true if it can call the object healthy, or overrule what does. Other signs count only where none is.
	decisive bool
	text     string
	// word is set for a sign that comes from a phase.
	word word
	// isOwnKey is true of a phase under a key of the operator's own, such as backupStatus, which may be about one part only.
	isOwnKey bool
}

// byConvention judges a custom resource. Some sign must say that it is healthy, and none of equal weight may disagree.
func byConvention(obj *unstructured.Unstructured) (State, string) {
	status := StatusOf(obj)
	if len(status) == 0 {
		return Progressing, "it has no status yet"
	}
	signs := slices.Concat(conditionSigns(obj, status), phaseSigns(status), flagSigns(obj), parentSigns(obj), countSigns(obj))
	signs = append(signs, weighed(nestedSigns(obj, status, maxNesting), signs)...)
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
	// A phase under a key of the operator's own speaks for the object if nothing else does.
	case len(signs) == 1 && signs[0].word == finalWord && len(phaseSigns(status)) == 1:
		return Failed, signs[0].text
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

// weighed returns the signs from the nested parts of a status, with the weight that each has against the signs at its top level.
func weighed(parts, top []sign) []sign {
	isClear := slices.ContainsFunc(top, func(s sign) bool { return s.state == Healthy && !s.isOwnKey })
	parts = slices.DeleteFunc(parts, func(s sign) bool { return isClear && s.word == unknownWord })
	for i, s := range parts {
		// Ready often means only that the controller has run. A part that is pending or has failed says more.
		parts[i].decisive = s.word >= badWord && !s.isOwnKey
	}
	return parts
}

func stateIf(healthy bool) State {
	if healthy {
		return Healthy
	}
	return Progressing
}

func flagSigns(obj *unstructured.Unstructured) (signs []sign) {
	status := StatusOf(obj)
	for _, flag := range readyFlags {
		if set, ok := status[flag].(bool); ok {
			signs = append(signs, sign{state: stateIf(set), decisive: true, text: fmt.Sprintf("status.%s is %v", flag, set)})
		}
	}
	for _, count := range []string{"readyReplicas", "availableReplicas", "updatedReplicas"} {
		if text := shortfall(obj, count); text != "" && status[count] != nil {
			signs = append(signs, sign{state: Progressing, decisive: true, text: text})
		}
	}
	if n, _ := status.Number("readyReplicas"); n > 0 && Fields(obj.Object).Part("spec")["replicas"] != nil {
		signs = append(signs, sign{state: Healthy, text: "all its replicas are ready"})
	}
	return signs
}

// parentSigns holds a route back until each of the gateways that it names has reported on it.
func parentSigns(obj *unstructured.Unstructured) (signs []sign) {
	key := func(ref Fields) [4]string {
		port, _ := ref.Number("port")
		return [4]string{cmp.Or(ref.Text("namespace"), obj.GetNamespace()), ref.Text("name"), ref.Text("sectionName"), fmt.Sprint(port)}
	}
	reports := StatusOf(obj).List("parents")
	for _, ref := range Fields(obj.Object).Part("spec").List("parentRefs") {
		if reports != nil && !slices.ContainsFunc(reports, func(r Fields) bool { return key(r.Part("parentRef")) == key(ref) }) {
			signs = append(signs, sign{state: Progressing, decisive: true, text: fmt.Sprintf("its parent %s has not reported on it", redact.Quote(ref.Text("name")))})
		}
	}
	return signs
}

// countSigns are for a kind that copies the status of a DaemonSet, or of the Cluster API, in which a failureMessage is final.
func countSigns(obj *unstructured.Unstructured) (signs []sign) {
	status := StatusOf(obj)
	if wanted, _ := status.Number("desiredNumberScheduled"); wanted > 0 {
		ready, _ := status.Number("numberReady")
		updated, _ := status.Number("updatedNumberScheduled")
		done := min(ready, updated)
		signs = append(signs, sign{state: stateIf(done >= wanted), decisive: done < wanted, text: fmt.Sprintf("%d of its %d pods are updated and ready", done, wanted)})
	}
	if message := status.Text("failureMessage"); message != "" {
		signs = append(signs, sign{state: Failed, decisive: true, text: "its failureMessage is " + message})
	}
	return signs
}

// maxNesting is how deep a status is searched for the reports of its parts.
const maxNesting = 4

// nestedSigns are those of the parts of a status, as where a route reports once for each gateway. None has failed for good.
func nestedSigns(obj *unstructured.Unstructured, status Fields, depth int) (signs []sign) {
	for _, key := range slices.Sorted(maps.Keys(status)) {
		if key == "conditions" || depth == 0 || past.in(key) {
			continue
		}
		for _, part := range append(status.List(key), status.Part(key)) {
			for _, s := range slices.Concat(conditionSigns(obj, part), phaseSigns(part), nestedSigns(obj, part, depth-1)) {
				s.state, s.decisive = stateIf(s.state == Healthy), false
				signs = append(signs, s)
			}
		}
	}
	return signs
}

func conditionSigns(obj *unstructured.Unstructured, status Fields) (signs []sign) {
	isReady := slices.ContainsFunc(ConditionsOf(status), func(c Fields) bool { return c.Text("type") == "Ready" && c.Text("status") == "True" })
	for _, c := range ConditionsOf(status) {
		kind, reason := c.Text("type"), c.Text("reason")
		yes, no := strings.EqualFold(c.Text("status"), "True"), strings.EqualFold(c.Text("status"), "False")
		summary := slices.Contains(summaries, kind)
		switch old := Lag(obj, c); {
		case old != "":
			signs = append(signs, sign{state: Progressing, decisive: summary, text: kind + " is " + old})
		// A renewal can fail while what was issued before still serves.
		case no && busy.in(kind) && reason == "Failed" && isReady:
		case yes && slices.Contains(finalConditions, kind), no && (busy.in(kind) || kind == "Ready") && slices.Contains(finalReasons, reason),
			no && (kind == "Succeeded" && !busy.in(reason) || kind == "Progressing" && reason == "ProgressDeadlineExceeded"):
			signs = append(signs, sign{state: Failed, decisive: true, text: Describe(c)})
		case summary:
			signs = append(signs, sign{state: stateIf(yes), decisive: true, text: Describe(c)})
		// A warning is advice. It holds an object back only if nothing speaks for the whole of that.
		case warning.in(kind):
			if yes != negation.in(kind) {
				signs = append(signs, sign{state: Progressing, text: Describe(c)})
			}
		// A Deployment's Progressing stays true once it has finished, and many operators copy that.
		case kind == "Progressing" && (yes && finished.in(reason) || no && !troubled.in(reason)):
		case no && strings.HasSuffix(kind, "Ready") && !negation.in(kind) && c.Text("severity") == "",
			kind == "Progressing", yes && (troubled.in(kind) || busy.in(kind)) != negation.in(kind):
			signs = append(signs, sign{state: Progressing, decisive: true, text: Describe(c)})
		case troubled.in(kind) || busy.in(kind) || alive.in(kind) || negation.in(kind):
		case !yes || good.in(kind):
			signs = append(signs, sign{state: stateIf(yes), text: Describe(c)})
		}
	}
	return signs
}

// maxPhaseWords is about where a phase becomes a sentence, in which a good word proves nothing.
const maxPhaseWords = 3

func phaseSigns(status Fields) (signs []sign) {
	for _, key := range slices.Sorted(maps.Keys(status)) {
		nested := status.Part(key)
		phase := cmp.Or(status.Text(key), nested.Text("phase"), nested.Text("state"), nested.Text("status"), nested.Text("health"))
		if phase == "" || !phaseKey.MatchString(key) || past.in(key) || strings.HasPrefix(key, "desired") {
			continue
		}
		s := sign{text: fmt.Sprintf("its %s is %s", key, phase), word: wordOf(phase, status), isOwnKey: key != strings.ToLower(key)}
		if message := status.Text("message"); message != "" {
			s.text += ": " + message
		}
		s.state, s.decisive = stateIf(s.word == goodWord), s.word >= badWord && !s.isOwnKey
		if s.decisive && s.word == finalWord {
			s.state = Failed
		}
		signs = append(signs, s)
	}
	return signs
}

func wordOf(phase string, status Fields) word {
	// A job that runs has not finished.
	isJob := slices.ContainsFunc([]string{"active", "succeeded", "failed"}, func(count string) bool { return status[count] != nil })
	switch {
	case finalPhase.MatchString(phase):
		return finalWord
	case troubled.in(phase) || busy.in(phase) || negation.in(phase):
		return badWord
	case strings.Count(phase, " ") > maxPhaseWords:
		return unknownWord
	case good.in(phase), alive.in(phase) && !isJob:
		return goodWord
	}
	return unknownWord
}

// shortfall says how one count of the status falls short of the replicas that there should be, or is "".
func shortfall(obj *unstructured.Unstructured, count string) string {
	wanted, _ := Fields(obj.Object).Part("spec").Number("replicas")
	there, _ := StatusOf(obj).Number("replicas")
	if n, _ := StatusOf(obj).Number(count); n < max(wanted, there) {
		return fmt.Sprintf("%s is %d of %d", count, n, max(wanted, there))
	}
	return ""
}
