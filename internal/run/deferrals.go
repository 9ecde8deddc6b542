package run

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
)

// Deferrals lets the reads that a preview defers for one cause share one line. The lines
// are due whenever no read is left undecided. The zero value is ready, and is safe for concurrent use.
type Deferrals struct {
	mu        sync.Mutex // owns the rest
	undecided int
	waiting   map[string][]Deferral
	printed   map[string]bool
	// advised has a *sync.Once for each line of advice.
	advised sync.Map
}

// Deferral is one deferred read.
type Deferral struct {
	// Name is the one that the program gave, and Label has the type and the ID too.
	Name, Label string
	Reason      string
	// Row is where the CLI shows the read, or nil.
	Row pulumi.Resource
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
		due = append(due, Line{reads[0].line(others), reads[0].Row})
		d.printed[cause] = true
	}
	clear(d.waiting)
	return due
}

// Advise has each of the lines printed once a run. It returns only when they have been, by this call or by another.
func (d *Deferrals) Advise(lines []string, show func(string)) {
	for _, line := range lines {
		once, _ := d.advised.LoadOrStore(line, new(sync.Once))
		once.(*sync.Once).Do(func() { show(line) })
	}
}

// maxLine is the most bytes in the line of a deferral.
const maxLine = 199

// typeInLabel matches the type that follows the name of an upstream.
var typeInLabel = regexp.MustCompile(`" \([^\s()]+:[^\s()]*:[^\s()]+\)`)

// line returns the line of a read, which also stands for the reads with the other names. To fit, it gives up the
// read's type and ID, which its row shows, then the types of the upstreams, then the other names, and last the end of the reason.
func (d Deferral) line(others []string) string {
	short, brief := "read "+redact.Quote(d.Name), typeInLabel.ReplaceAllString(d.Reason, `"`)
	var named, counted string
	if len(others) > 0 {
		named, counted = "; the same goes for "+redact.List(others), fmt.Sprintf("; the same goes for %d more", len(others))
	}
	for _, parts := range [][3]string{{d.Label, d.Reason, named}, {short, d.Reason, named}, {short, brief, named}} {
		if line := parts[0] + " is deferred: " + parts[1] + parts[2]; len(line) <= maxLine {
			return line
		}
	}
	return clip(short+" is deferred: "+brief, maxLine-len(counted)) + counted
}

// Clip cuts a line about a read down to the length that all such lines keep to.
func Clip(line string) string { return clip(line, maxLine) }

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("...")], "") + "..."
}
