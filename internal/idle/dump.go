package idle

import (
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

type goroutine struct {
	state string
	// frames are its lines of the dump, up to the one that names its creator.
	frames  string
	creator int
}

type goroutines map[int]goroutine

func dump(all bool) string {
	for size := 1 << 16; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, all); n < size {
			return string(buffer[:n])
		}
	}
}

var (
	header  = regexp.MustCompile(`^goroutine (\d+) [^\[\n]*\[([\w .]+)`)
	creator = regexp.MustCompile(`^.* in goroutine (\d+)`)
)

func parse(dump string) goroutines {
	all := goroutines{}
	for text := range strings.SplitSeq(dump, "\n\n") {
		head := header.FindStringSubmatch(text)
		if head == nil {
			continue
		}
		frames, origin, _ := strings.Cut(text, "\ncreated by ")
		g := goroutine{state: strings.TrimSuffix(strings.TrimSpace(head[2]), " labels"), frames: frames}
		if by := creator.FindStringSubmatch(origin); by != nil {
			g.creator, _ = strconv.Atoi(by[1])
		}
		id, _ := strconv.Atoi(head[1])
		all[id] = g
	}
	return all
}

func (g goroutine) in(functions []string) bool {
	return slices.ContainsFunc(functions, func(f string) bool { return strings.Contains(g.frames, "\n"+f) })
}

func (g goroutine) busy() bool {
	switch {
	case !g.in(members) || g.in([]string{ourPath + "internal/idle."}):
		return false
	case g.state == "running" || g.state == "runnable":
		return true
	}
	// One that waits for a lock waits for another, which is judged in its place.
	return g.state != "sync.Mutex.Lock" && !g.in(parked)
}

// bodyOf returns the body that a goroutine descends from, or 0 if the line is broken.
func (all goroutines) bodyOf(id int) int {
	for range len(all) {
		g, alive := all[id]
		if !alive {
			break
		}
		if g.in(bodies) {
			return id
		}
		id = g.creator
	}
	return 0
}

// onlyBody returns the body of the process's one run, or 0 if there are several.
func (all goroutines) onlyBody() (body int) {
	for id, g := range all {
		if g.in(bodies) {
			if body != 0 {
				return 0
			}
			body = id
		}
	}
	return body
}
