package upstream

import (
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Reads are our own reads in a run. The zero value has none, and is safe for concurrent use.
//
// A read tells those that follow it where it stands, because the engine's reply
// cannot: a read that was deferred or left out looks like one that found nothing.
type Reads struct {
	// byKey has each *Read under its pulumi.Resource and, once it is sent, under its resource.URN.
	byKey sync.Map
}

// Read is one of our reads, as those that follow it see it.
type Read struct {
	reads *Reads
	// finished is closed once result and err are set.
	finished chan struct{}
	result   ReadResult
	err      error
}

// ReadResult is what became of one of our reads.
type ReadResult struct {
	// FollowedAs are the upstreams that another read has because it follows this one.
	FollowedAs []Upstream
	// Upstreams are its own.
	Upstreams []Upstream
	IsFind    bool
	// Outputs are nil unless it was made.
	Outputs resource.PropertyMap
}

// Add records that r is one of our reads. Those that follow it wait until Finish is called.
func (rs *Reads) Add(r pulumi.Resource) *Read {
	read := &Read{reads: rs, finished: make(chan struct{})}
	rs.byKey.Store(r, read)
	return read
}

// find takes a pulumi.Resource or a resource.URN.
func (rs *Reads) find(key any) (*Read, bool) {
	read, ok := rs.byKey.Load(key)
	if !ok {
		return nil, false
	}
	return read.(*Read), true
}

// SentAs records that another resource is registered in the read's place.
func (r *Read) SentAs(other pulumi.Resource) { r.reads.byKey.Store(other, r) }

// Sending gives the read's URN. Call it before the read is registered.
func (r *Read) Sending(urn resource.URN) { r.reads.byKey.Store(urn, r) }

// Finish lets those that follow the read go on. Call it once.
func (r *Read) Finish(result ReadResult, err error) {
	r.result, r.err = result, err
	close(r.finished)
}

func (r *Read) await() (ReadResult, error) {
	<-r.finished
	return r.result, r.err
}
