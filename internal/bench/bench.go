// Package bench measures two things in turn in one benchmark, so that both meet the same machine.
package bench

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

// Cost is what one go of something took.
type Cost struct {
	Time time.Duration
	// Bytes were allocated by this process. Zero means not measured.
	Bytes uint64
}

// Side is one of the two things.
type Side struct {
	Name string
	Go   func() Cost
}

// Of is a side that costs whatever f does, from a collected heap.
func Of(name string, f func()) Side {
	return Side{name, func() Cost {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		f()
		took := time.Since(start)
		runtime.ReadMemStats(&after)
		return Cost{took, after.TotalAlloc - before.TotalAlloc}
	}}
}

// Compare reports the median cost of each side, and the ratio of subject to peer.
func Compare(b *testing.B, subject, peer Side) {
	var subjects, peers []Cost
	for b.Loop() {
		subjects, peers = append(subjects, subject.Go()), append(peers, peer.Go())
	}
	b.ReportMetric(0, "ns/op")
	report := func(unit, ratio string, get func(Cost) float64) {
		if s, p := median(subjects, get), median(peers, get); p > 0 {
			b.ReportMetric(s, subject.Name+"-"+unit)
			b.ReportMetric(p, peer.Name+"-"+unit)
			b.ReportMetric(s/p, ratio)
		}
	}
	report("ms", "time-ratio", func(c Cost) float64 { return c.Time.Seconds() * 1e3 })
	report("MB", "bytes-ratio", func(c Cost) float64 { return float64(c.Bytes) / 1e6 })
}

func median(costs []Cost, get func(Cost) float64) float64 {
	values := make([]float64, len(costs))
	for i, c := range costs {
		values[i] = get(c)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
