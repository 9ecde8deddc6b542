package readtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// Update makes [World.Preview] update the named resource in place, at the given property paths, such as "values.logLevel".
// With no paths, the preview does not show what changes. [World.Deferred] then tells whether read.ChangesWith spares a read.
//
// A read of the resource itself goes ahead, and those paths are unknown in it. A Helm release is not rendered, so
// its update defers as it does for an object that a controller makes. It is an error if no read follows the resource.
func (w *World) Update(name string, paths ...string) *World {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.updates[name] = paths
	return w
}

// Kept makes each run start with a stack in which the named read.Keep has stored v. That is a value of the type
// that the Keep picks. The Keep gives it if its script says that the object is missing. It is an error if no Keep has that name.
func (w *World) Kept(name string, v any) *World {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kept[name] = v
	return w
}

// stack is what one run finds in the stack, and does to it.
type stack struct {
	updates map[string][]value.Path
	// kept has each value as JSON.
	kept map[string]string
	// ids has, by a resource's name, those by which a read may name its object.
	ids map[string][]string
	// unfollowed and unkept have the names of the updates and the values that no read has asked for yet.
	unfollowed, unkept map[string]bool
}

// newStack must be called under the lock.
func (w *World) newStack(preview bool) (stack, error) {
	s := stack{updates: map[string][]value.Path{}, kept: map[string]string{}, ids: map[string][]string{}, unfollowed: map[string]bool{}, unkept: map[string]bool{}}
	for name, v := range w.kept {
		text, err := json.Marshal(v)
		if err != nil {
			return s, fmt.Errorf("readtest: the value kept for %s is not plain data: pass what the Keep gives, such as a string", redact.Quote(name))
		}
		s.kept[name], s.unkept[name] = string(text), true
	}
	if !preview {
		return s, nil
	}
	for name, texts := range w.updates {
		s.updates[name], s.unfollowed[name] = nil, true
		for _, text := range texts {
			path, err := value.ParsePath(text)
			if err != nil {
				return s, fmt.Errorf("readtest: the update of %s: %s: %w", redact.Quote(name), redact.Quote(text), err)
			}
			s.updates[name] = append(s.updates[name], path)
		}
	}
	return s, nil
}

// checkUsed returns an error for an update or a value that the run had no use for. A misspelt name would let a test pass.
func (s stack) checkUsed(preview bool) error {
	var errs []error
	if len(s.unfollowed) > 0 {
		errs = append(errs, fmt.Errorf("readtest: no read follows a resource named %s: pass the name that the program gives it, "+
			"and for a local component that of a member", redact.List(slices.Collect(maps.Keys(s.unfollowed)))))
	}
	// A preview may skip the callback that has the Keep.
	if len(s.unkept) > 0 && !preview {
		errs = append(errs, fmt.Errorf("readtest: no read.Keep is named %s: pass the name that the program gives it",
			redact.List(slices.Collect(maps.Keys(s.unkept)))))
	}
	return errors.Join(errs...)
}

// noteIDs records how a read may name the object of a resource: by the mock's ID, or by the name that it has in a cloud or a cluster.
func (m monitor) noteIDs(name, id string, outputs resource.PropertyMap) {
	text := func(path ...any) string {
		text, _ := value.Bare(value.Part(outputs, path)).V.(string)
		return text
	}
	inCluster := text("metadata", "name")
	if namespace := text("metadata", "namespace"); namespace != "" {
		inCluster = namespace + "/" + inCluster
	}
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	m.w.stack.ids[name] = append(m.w.stack.ids[name], id, text("name"), inCluster)
}

func (m monitor) Updated(name string) *upstream.MockUpdate {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	paths, isUpdated := m.w.stack.updates[name]
	if !isUpdated {
		return nil
	}
	delete(m.w.stack.unfollowed, name)
	return &upstream.MockUpdate{Paths: paths, IDs: m.w.stack.ids[name]}
}

func (m monitor) Stored(name string) string {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	delete(m.w.stack.unkept, name)
	return m.w.stack.kept[name]
}
