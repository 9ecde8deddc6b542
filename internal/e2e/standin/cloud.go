// Package standin is a small cloud, its Pulumi provider and that provider's Go SDK.
//
// The cloud holds things. As in Kubernetes, a thing's ID is its name, and a preview
// knows that name before the thing exists.
package standin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Object is a thing as the cloud stores it. Only Token is secret.
type Object struct {
	Region, Name string
	Value, Token string
	Labels       map[string]string
	// UID is chosen by the cloud, so a preview of a creation does not know it.
	UID string
	// Revision goes into the etag of a native provider, and shows nowhere else.
	Revision int
}

func (o Object) key() string { return o.Region + "/" + o.Name }

// Miss is a way for a provider to answer a read of what does not exist.
type Miss int

// The ways.
const (
	// Nothing is the protocol's own, and the Kubernetes provider's.
	Nothing Miss = iota
	// Empty is the Terraform bridge's: an object with no outputs.
	Empty
	// Zero is that of a provider written with infer: an object whose outputs are all zero.
	Zero
)

// Cloud is safe for concurrent use. Set its fields only between runs.
type Cloud struct {
	Planning Planning
	Miss     Miss
	// GuessesIDs makes the preview of a creation give an ID.
	GuessesIDs bool
	// HidesUIDs makes the provider give an empty UID, so that nothing tells one life of a thing from the next.
	HidesUIDs bool
	// NeedsState makes a read miss unless it is sent state. The engine's probe sends none.
	NeedsState bool
	// BeforeRead and BeforeWrite can refuse a request. Reads include lookups.
	BeforeRead  func(name string) error
	BeforeWrite func(Object) error
	// AfterWrite plays a controller. It runs after each creation and update by the provider.
	AfterWrite func(Object)

	mu      sync.Mutex // owns the rest
	objects map[string]Object
	reads   map[string]int
	uids    int
}

// NewCloud returns an empty cloud.
func NewCloud() *Cloud { return &Cloud{objects: map[string]Object{}, reads: map[string]int{}} }

// Put stores o behind Pulumi's back.
func (c *Cloud) Put(o Object) Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o.UID = c.objects[o.key()].UID; o.UID == "" {
		c.uids++
		o.UID = fmt.Sprintf("uid-%d", c.uids)
	}
	c.objects[o.key()] = o
	return o
}

// Remove deletes o behind Pulumi's back.
func (c *Cloud) Remove(o Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.objects, o.key())
}

// Peek returns an object without counting a read.
func (c *Cloud) Peek(region, name string) (Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o, ok := c.objects[Object{Region: region, Name: name}.key()]
	return o, ok
}

// Names lists the objects of all regions, sorted.
func (c *Cloud) Names() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var names []string
	for o := range maps.Values(c.objects) {
		names = append(names, o.Name)
	}
	slices.Sort(names)
	return names
}

// Reads counts the provider's reads and lookups of name so far.
func (c *Cloud) Reads(name string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reads[name]
}

// Read is what the provider does for a read or a lookup.
func (c *Cloud) Read(region, name string) (Object, bool, error) {
	c.mu.Lock()
	c.reads[name]++
	c.mu.Unlock()
	if c.BeforeRead != nil {
		if err := c.BeforeRead(name); err != nil {
			return Object{}, false, err
		}
	}
	o, ok := c.Peek(region, name)
	return o, ok, nil
}

func (c *Cloud) write(o Object, create bool) (Object, error) {
	if _, exists := c.Peek(o.Region, o.Name); exists && create {
		return o, errors.New(o.Name + " exists already")
	}
	if c.BeforeWrite != nil {
		if err := c.BeforeWrite(o); err != nil {
			return o, err
		}
	}
	o = c.Put(o)
	if c.AfterWrite != nil {
		c.AfterWrite(o)
	}
	return o, nil
}
