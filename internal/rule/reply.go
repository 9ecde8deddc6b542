package rule

// Sending is the ID that the SDK is given for a read.
type Sending int

// The IDs.
const (
	// SendNothing gives an unknown ID, for which the SDK registers no read.
	SendNothing Sending = iota
	SendID
	// SendUnknownMarker has the engine register the read, and not ask the provider.
	SendUnknownMarker
	// SendIDIfFound is SendID if the provider says that the object exists, and else SendUnknownMarker.
	SendIDIfFound
)

// ToSend says which ID a read is sent with, once it has come to an action.
//
// A deferred read keeps its own ID where that is safe, because the engine shows a managed resource as replaced
// by a read that has its name and any other ID. It is safe if the provider is not asked, or has the object.
func ToSend(f Facts, action Action) Sending {
	seen := f.Object.Sighting
	switch {
	case f.Kind == Gone:
		return SendNothing
	case action == Read:
		return SendID
	case action != Defer, !f.Kind.hasRead(), f.Mode == Mocks:
		return SendNothing
	case f.Mode == Script, !f.HasID, f.IDMalformed != "":
		return SendUnknownMarker
	// The engine asks no provider whose configuration is unknown.
	case f.ProviderUnknown:
		return SendID
	case f.OldEngine:
		return SendUnknownMarker
	// Nor does it ask for a read that depends on something that it creates or replaces.
	case CauseOf(f.Upstreams) != "":
		return SendID
	case f.OnlyOnUp, f.Offline, f.LeaveOut == LeftOut, f.Unknown != "", seen == Missing, seen == Inconclusive:
		return SendUnknownMarker
	}
	return SendIDIfFound
}

// Reply is what the engine answered to a read.
type Reply int

// The replies.
const (
	Object Reply = iota
	// Refused is an error, or no answer because the provider failed.
	Refused
	// Skipped is the read's old outputs, which the engine gives if a dependency has failed.
	Skipped
	// NotAsked is the answer of a preview that did not ask the provider.
	NotAsked
	// NoOutputs is a miss that the engine took for an object.
	NoOutputs
	// ZeroOutputs is an object in which nothing is set. Some providers report a miss so.
	ZeroOutputs
	// Echo is what a provider gives that has nothing to read from: what it was sent.
	Echo
)

// AfterReply says what becomes of a read that was sent under the verdict sent. Read means that the program may
// have the outputs. A Fail with no reason passes on the reply's own error. The reason of a UseFallback is a warning.
func AfterReply(f Facts, sent Verdict, reply Reply) Verdict {
	switch {
	case reply == Refused && f.Mode != Engine:
		return Verdict{Action: Fail}

	// Whatever a mock gives is the object.
	case f.Mode != Engine:
		return sent

	// The engine has printed the provider's error. All that reaches the program is that the engine has shut down.
	case reply == Refused:
		return Verdict{Fail, "the provider did not return the object, for the reason that Pulumi reports" + MissAdvice(f)}

	case reply == Skipped:
		return Verdict{Fail, "it follows " + Names(f.Upstreams) + ", and something there has failed under --continue-on-error\n  fix that first"}

	case sent.Action == Defer, reply == Object:
		return sent

	// The engine knows of a creation that the upstream's provider hid by giving it an ID.
	case reply == NotAsked:
		return Verdict{Defer, "it follows something that is being created or replaced"}

	case reply == Echo:
		return Verdict{Fail, "nothing was read: its provider has renderYamlToDirectory, or has skipUpdateUnreachable and cannot reach its cluster\n" +
			"  read through a provider without that setting, or run again once the cluster is back"}

	case missDefers(f):
		return deferredMiss(f)

	case reply == ZeroOutputs && f.OnMiss == MissIsStored:
		return Verdict{UseFallback, "the provider returned an object in which nothing is set, so Keep gives the stored value"}

	case reply == NoOutputs && f.OnMiss != MissIsError:
		return Verdict{Action: UseFallback}

	case reply == NoOutputs && f.Waits:
		return Verdict{Fail, "it does not exist: the provider returned no outputs\n" +
			"  check the ID; a wait sees the object come only by the ID that pulumi import takes, so pass that one, with no read.WithState"}
	case reply == NoOutputs:
		return Verdict{Fail, "it does not exist: the provider returned no outputs" + MissAdvice(f)}
	}
	return Verdict{Fail, "the provider returned an object in which nothing is set, as some do for one that does not exist\n" +
		"  check the ID; with such a provider read.Wait and read.Find cannot tell, so add a dependsOn on what makes it, or read.Until"}
}

// UsersFollowUpstreams reports whether the users of a registered read depend on its upstreams, and not on the read.
//
// A preview that defers a Find cannot know whether there will be a read to depend on, and a saved plan fails if it
// guessed wrong. So until the stack holds the read, the users of a Find that could be deferred follow its upstreams.
func UsersFollowUpstreams(f Facts) bool {
	couldDefer := len(f.Upstreams) > 0 || f.ExplicitProvider || f.OnlyOnUp || f.TrackedParent
	return f.OnMiss == MissIsNil && f.Stored == NewToStack && couldDefer
}
