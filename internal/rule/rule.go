package rule

import (
	"cmp"
	"fmt"
	"slices"
)

// OldestEngineWithChecks is the first Pulumi CLI that is not an OldEngine.
const OldestEngineWithChecks = "3.274"

// Admit returns why a request cannot be served, or "". It needs no fact that one must wait for.
func Admit(f Facts) (refusal string) {
	switch {
	case f.Mode != Engine:
		return ""
	case f.Offline && !f.Preview:
		return "READAFTER_OFFLINE is set, and only a preview can do without its reads: unset it"
	case f.OldEngine && needsExistenceCheck(f):
		return "read.Wait and read.Find need Pulumi CLI " + OldestEngineWithChecks + " or later"
	}
	return ""
}

// Decide says what to do next about a request that has not been sent.
func Decide(f Facts) Verdict {
	if v, decided := byInputs(f); decided {
		return v
	}
	return byObject(f)
}

// byInputs has the rows that decide before anything is checked.
func byInputs(f Facts) (v Verdict, decided bool) {
	lost := filter(f.Upstreams, Upstream.Lost)
	changing := Hindrances(f)
	unknown := f.Unknown
	if f.ProviderUnknown {
		unknown = cmp.Or(unknown, "the configuration of its provider")
	}
	switch {
	case f.IDSecret:
		v = Verdict{Fail, "the ID is secret, or is built inside a read.After on a secret, and Pulumi stores IDs in plain text" +
			secretOrigin(f) + "\n  if it may be stored so, wrap the secret in pulumi.Unsecret"}

	case !f.Preview && f.LeaveOut != NoneLeftOut && f.Scope != Targeted && f.Mode == Engine && f.Kind != Value:
		v = unlessTargeted(f, "", LeaveOutVariable+" is set, and only an up with --target can do without a read: unset it")
	case f.LeaveOut == LeftOut && f.Mode == Engine && f.Kind != Value:
		v = leftOut(f)
	// An older engine gives empty values for what it left uncreated, so there the next row knows better.
	case f.IDEmpty && (f.Preview || lost == nil):
		v = Verdict{Fail, "the ID is nil or empty\n  check the field or lookup that it comes from"}

	case !f.Preview && lost != nil:
		v = unlessTargeted(f, Names(lost), whyLost(lost))

	// A mock may leave a value unknown, and no state is at stake.
	case !f.Preview && unknown != "" && f.Kind == Value && f.Mode != Engine:
		v = Verdict{Omit, unknown + " is not known"}

	case !f.Preview && unknown != "":
		v = unlessTargeted(f, "a part of what it derives from", unknown+" is still unknown in an up\n"+
			"  check that nothing it derives from failed under --continue-on-error, or was left out by --target or --exclude")

	// Of the reasons to defer, an upstream is the most useful to name: it is why an ID is unknown.
	case f.Preview && changing != nil:
		v = Verdict{Defer, "it follows " + explain(changing)}

	case unknown != "":
		v = Verdict{Defer, unknown + " is not known yet"}

	case f.Preview && f.OnlyOnUp && f.Mode != Mocks:
		v = Verdict{Defer, "it has read.OnlyOnUp"}

	case f.Preview && f.Offline && f.Mode == Engine:
		v = Verdict{Defer, "READAFTER_OFFLINE is set"}

	// An ID that the read does not use need not be well formed, so this row comes last.
	case f.IDMalformed != "":
		v = Verdict{Fail, f.IDMalformed}

	default:
		return Verdict{}, false
	}
	return v, true
}

// secretOrigin is a line for the user who has marked nothing on the way to an ID as secret, or "".
func secretOrigin(f Facts) string {
	if f.UpstreamsWithSecrets == nil {
		return ""
	}
	return "\n  it follows " + enumerate(f.UpstreamsWithSecrets, maxNamed, ", ") + ", and a result that holds a secret from there is secret too"
}

// unlessTargeted is for an up that lacks something. A targeted run leaves the read out, and any other fails.
func unlessTargeted(f Facts, lacking, failure string) Verdict {
	switch {
	case f.Mode != Engine, f.Scope == NotTargeted, filter(f.Upstreams, func(u Upstream) bool { return u.State == Failed }) != nil:
		return Verdict{Fail, failure}
	case f.Scope == ScopeNotAsked:
		return Verdict{AskScope, failure}
	}
	return Verdict{Omit, "it follows " + lacking + ", which this run does not create"}
}

// byObject has the rows that go by what the checks found.
func byObject(f Facts) Verdict {
	seen, reason := f.Object.Sighting, f.Object.Reason
	waits := f.Waits && f.Mode != Mocks
	switch {
	case seen == Unseen && f.HasChecks:
		return Verdict{Action: Check}

	case missDefers(f) && f.OnMiss != MissIsDone && (seen == Missing || seen == Inconclusive || seen == Unready):
		return deferredMiss(f)

	// A check that has seen the object before is believed when it no longer does.
	case f.OnMiss == MissIsStored && seen == Inconclusive && f.CheckSawObjectBefore:
		return Verdict{Action: UseFallback}

	// With no check, the engine's own read reports a missing object.
	case seen == Unseen, seen == Ready, f.OnMiss != MissIsError && seen == Inconclusive:
		return Verdict{Action: Read}

	// The up of this preview may be the one that mends it.
	case seen == GivenUp && f.Preview:
		return Verdict{Defer, "the up will check it again (" + reason + ")"}

	case seen == GivenUp:
		return Verdict{Fail, reason}

	case f.OnMiss != MissIsError && seen == Missing:
		return Verdict{Action: UseFallback}

	// A preview has no time to wait out a fault, and to defer would show a false diff.
	case seen == Unsure && (f.Preview || !waits):
		return Verdict{Fail, "cannot tell whether the object exists: " + reason + "\n  check the provider's settings and the network, and run again"}

	case waits && f.Preview:
		return Verdict{Defer, "the up will wait for it (" + reason + ")"}

	case waits:
		return Verdict{Wait, reason}

	case seen == Inconclusive:
		return Verdict{Action: Read}
	}
	return Verdict{Fail, reason + MissAdvice(f)}
}

// AtTimeout says what becomes of a request whose wait has run out of time. f.Object is what the last try found,
// and onlyCheck is true if no other check was left to pass. Read means that the check counts as passed.
func AtTimeout(f Facts, onlyCheck bool) Action {
	switch seen := f.Object.Sighting; {
	case seen == Missing && f.OnMiss != MissIsError:
		return UseFallback
	// The check could never have found it, so the read has the last word.
	case seen == Inconclusive && onlyCheck:
		return Read
	}
	return Fail
}

// whyLost is the error of an up that has left these upstreams uncreated, as far as the engine says.
func whyLost(lost []Upstream) string {
	text := fmt.Sprintf("it follows %s, which this run did not create or update\n"+
		"  if --target or --exclude left that out, include it; if it failed under --continue-on-error, fix that first", Names(lost))
	if slices.ContainsFunc(lost, func(u Upstream) bool { return u.Component }) {
		text += "\n  to the engine, a component that YAML declares is never complete, nor is one around it: if so, drop that upstream and add read.Wait"
	}
	return text
}
