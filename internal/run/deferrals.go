package run

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Deferrals lets the reads that a preview defers for one cause share one line. The lines
// are printed whenever no read is left undecided. The zero value is ready, and is safe for concurrent use.
type Deferrals struct {
	mu        sync.Mutex // owns the rest
	undecided int
	waiting   map[string][]Deferral
	printed   map[string]bool
}

// Deferral is one deferred read.
type Deferral struct {
	Name string
	// Print prints its line, which also stands for the reads with the other names.
	Print func(others []string)
}

// Begin counts a read as undecided, until End is called for it.
func (d *Deferrals) Begin() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.undecided++
}

// Add notes a deferral. If a line has named its cause already, it gets none.
func (d *Deferrals) Add(cause string, read Deferral) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.waiting == nil {
		d.waiting, d.printed = map[string][]Deferral{}, map[string]bool{}
	}
	if !d.printed[cause] {
		d.waiting[cause] = append(d.waiting[cause], read)
	}
}

// End must be called while the read still keeps the run from ending.
func (d *Deferrals) End() {
	for _, reads := range d.takeIfLast() {
		slices.SortFunc(reads, func(a, b Deferral) int { return strings.Compare(a.Name, b.Name) })
		var others []string
		for _, read := range reads[1:] {
			others = append(others, read.Name)
		}
		reads[0].Print(others)
	}
}

func (d *Deferrals) takeIfLast() (due [][]Deferral) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.undecided--
	if d.undecided > 0 {
		return nil
	}
	for _, cause := range slices.Sorted(maps.Keys(d.waiting)) {
		due = append(due, d.waiting[cause])
		d.printed[cause] = true
	}
	clear(d.waiting)
	return due
}
