package life

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
)

// checkUp checks the values and the steps of an up that has passed.
func (l *life) checkUp(preview, up *cli.Result) {
	exports, resources := l.exports(), l.Stack.Resources()
	shown, made := stepsOf(preview), stepsOf(up)
	for _, s := range l.taking() {
		l.judge(s, Previews, "")
		l.judge(s, Deploys, "")

		exported, _ := exports[s.Name("value")].(string)
		if s.Secret && exported != "" {
			s.addSecret(exported)
		}
		got, want := exported, s.Want(s.Use)
		if s.Got != nil {
			got = s.Got(s.Use, exported)
		}
		l.judge(s, Current, problemIf(got != want, "it is %q, and should be %q", got, want))
		stays := want == s.value
		s.value = want

		own := made.of(s)
		if _, hasUpstream := resources[s.Upstream()]; hasUpstream {
			l.requireEffect(s, own)
		}
		l.judge(s, Foreseen, l.unforeseen(s, shown.of(s), own, stays))
		needless := l.needless(s, own, stays)
		l.judge(s, Quiet, problemIf(len(needless) > 0, "%s", needless))
	}
	assert.Equal(l.t, l.strays(shown), l.strays(made), "%s: %s, in steps that belong to no recipe", l.event.name, Foreseen)
}

// requireEffect guards the table itself: a recipe that ignores an event's change would pass every check.
func (l *life) requireEffect(s *subject, made steps) {
	happened := slices.ContainsFunc(made, func(st step) bool {
		return s.isUpstream(st.name) && (s.Life == s.before.Life || st.op == apitype.OpReplace)
	})
	if s.Revision != s.before && !happened {
		l.t.Errorf("%s%d/%s: the event did not happen to the upstream, whose recipe has the steps %s", s.Recipe, s.Copy, l.event.name, made)
	}
}

// unforeseen returns how a recipe's steps in a preview differ from those in its up, or "".
func (l *life) unforeseen(s *subject, shown, made steps, valueStays bool) string {
	concealed, needless := made.without(shown), shown.without(made)
	mayDefer := s.Spec != s.before.Spec || l.event.kind == catchesUp
	if mayDefer && s.Unforeseen != "" {
		isUnforeseen := func(st step) bool { return strings.HasPrefix(st.name, s.Name(s.Unforeseen)) }
		concealed = slices.DeleteFunc(concealed, isUnforeseen)
		needless = slices.DeleteFunc(needless, func(st step) bool { return isUnforeseen(st) && st.op == apitype.OpUpdate })
	}
	if mayDefer && valueStays {
		needless = nil // Only the upstream's controller knew that the value would stay.
	}
	return problemIf(len(concealed)+len(needless) > 0, "only the preview has %s, and only the up has %s", needless, concealed)
}

// needless returns the steps of an up that nothing called for.
func (l *life) needless(s *subject, made steps, valueStays bool) steps {
	if l.event.kind == catchesUp || s.Life != s.before.Life {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(made), func(st step) bool {
		if s.isUpstream(st.name) {
			return s.Revision != s.before
		}
		return !valueStays
	})
}

// checkNextPreview requires that the program, as it is deployed, has nothing left to do.
func (l *life) checkNextPreview() {
	script := l.script()
	next := l.preview(script)
	if next.Err != nil {
		for _, s := range l.blame(next, Settled) {
			l.drop(s)
		}
		l.checkNextPreview()
		return
	}
	l.settled, l.settledScript = next, script
	shown := stepsOf(next)
	for _, s := range l.taking() {
		left, deferrals := shown.of(s), deferralsOf(next, s)
		if l.event.kind == leavesUsers {
			left = slices.DeleteFunc(left, func(st step) bool { return !s.isUpstream(st.name) && !st.isOurs() })
		}
		l.judge(s, Settled, problemIf(len(left)+len(deferrals) > 0, "%s %s", left, strings.Join(deferrals, "\n")))
	}
	assert.Empty(l.t, l.strays(shown), "%s: %s, in steps that belong to no recipe", l.event.name, Settled)
}

// checkState checks the state file, and looks for secrets there and in all that the event's commands have shown.
func (l *life) checkState() {
	deployment := l.Stack.Deployment()
	assert.Empty(l.t, deployment.PendingOperations, "%s: %s", l.event.name, Sound)
	places := map[string]string{"state": l.Stack.State()}
	for _, r := range l.commands {
		events, err := json.Marshal(r.Events())
		require.NoError(l.t, err)
		places["what the CLI printed"] += r.Text
		places["the engine's events"] += string(events)
	}
	flaws := l.flaws(deployment.Resources)
	for _, s := range l.taking() {
		var own []string
		for name, flaw := range flaws {
			if s.owns(name) {
				own = append(own, name+" "+flaw)
				delete(flaws, name)
			}
		}
		l.judge(s, Sound, strings.Join(own, "; "))
		l.judge(s, Sealed, s.leaks(places))
	}
	assert.Empty(l.t, flaws, "%s: %s", l.event.name, Sound)
}

// flaws says what is wrong with each record of a state that is not sound, by name.
func (l *life) flaws(records []apitype.ResourceV3) map[string]string {
	flaws, earlier := map[string]string{}, map[resource.URN]bool{}
	for _, r := range records {
		needs := slices.Clone(r.Dependencies)
		if r.Parent != "" {
			needs = append(needs, r.Parent)
		}
		for _, urn := range needs {
			if !earlier[urn] {
				flaws[r.URN.Name()] = "does not come after " + string(urn)
			}
		}
		if strings.Contains(fmt.Sprint(r.ID, r.Inputs, r.Outputs), cli.Unknown) {
			flaws[r.URN.Name()] = "holds an unknown value"
		}
		if r.Delete && l.event.kind != fails && l.event.kind != leavesUsers {
			flaws[r.URN.Name()] = "still awaits its deletion"
		}
		earlier[r.URN] = true
	}
	return flaws
}

func (s *subject) addSecret(secret string) {
	if _, known := s.secrets[secret]; !known {
		s.secrets[secret] = false
	}
}

// leaks says where a secret shows for the first time, as it is or as a Kubernetes Secret encodes it. It returns "" if none does.
func (s *subject) leaks(places map[string]string) string {
	var found []string
	for secret, seen := range s.secrets {
		for place, text := range places {
			if !seen && (strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(secret)))) {
				found = append(found, fmt.Sprintf("%.40q in %s", secret, place))
				s.secrets[secret] = true
			}
		}
	}
	slices.Sort(found)
	return strings.Join(found, ", ")
}

func problemIf(wrong bool, format string, args ...any) string {
	if !wrong {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
