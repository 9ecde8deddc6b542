package run

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Deferrals lets the reads that a preview defers for one cause share one line. The lines
// are due whenever no read is left undecided. The zero value is ready, and is safe for concurrent use.
type Deferrals struct {
	mu        sync.Mutex // owns the rest
	undecided int
	waiting   map[string][]Deferral
	printed   map[string]bool
}

// Deferral is one deferred read.
type Deferral struct {
	Name string
	// Row is where the CLI shows the read, or nil.
	Row pulumi.Resource
	// Line returns its line, which also stands for the reads with the other names.
	Line func(others []string) string
}

// Line is one that is due to be printed.
type Line struct {
	Text string
	Row  pulumi.Resource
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

// End counts a read as decided, and returns the lines that are now due. The caller must print them while the read still keeps the run from ending.
func (d *Deferrals) End() (due []Line) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.undecided--
	if d.undecided > 0 {
		return nil
	}
	for _, cause := range slices.Sorted(maps.Keys(d.waiting)) {
		reads := d.waiting[cause]
		slices.SortFunc(reads, func(a, b Deferral) int { return strings.Compare(a.Name, b.Name) })
		var others []string
		for _, read := range reads[1:] {
			others = append(others, read.Name)
		}
		due = append(due, Line{reads[0].Line(others), reads[0].Row})
		d.printed[cause] = true
	}
	clear(d.waiting)
	return due
}
