package rule

import "slices"

// MissAdvice returns the second line of every message about an object that should be there, and is not.
func MissAdvice(f Facts) string {
	const advice = "\n  check the ID; if it appears later, add read.Wait; if this program makes it, name what does in deps.On"
	if f.Tracked {
		return advice
	}
	return advice + ", or add read.Tracked, with which a read in a component follows what that depends on"
}

// WarnsOfMiss reports whether the provider is asked, just before a read is sent, if it has the object.
//
// The engine ends the run the moment that a read misses, and prints nothing that the program says afterwards. So our advice must
// come first. It is only a warning, because the engine may know of a dependency that we do not, and hold the read back for it.
func WarnsOfMiss(f Facts) bool {
	isChanging := slices.ContainsFunc(f.Upstreams, func(u Upstream) bool { return u.State != Settled })
	return f.Kind == Get && f.Object.Sighting == Unseen && !isChanging && !f.OldEngine
}
