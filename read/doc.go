// Package read makes a read of a resource happen after the writes that its ID derives from.
//
// A program needs one line of set-up, pulumi.Run(read.Tracked(body)). See [Tracked].
//
// [Get] wraps a generated getter. A read's upstreams are the dependencies of its
// ID and of its state, those of an enclosing [After], and its dependsOn. State
// stores them as its edges. The first row that fits decides what happens:
//
//	Situation                                Preview          Up
//	ID secret, nil or empty                  error            error
//	upstream left uncreated by --target      deferred         left out; its outputs are unknown
//	upstream failed, or was excluded         deferred         error
//	ID or provider configuration unknown     deferred         read; error if the ID stays unknown
//	READAFTER_OFFLINE=1                      deferred         error
//	OnlyOnUp                                 deferred         read
//	upstream created, replaced or deferred   deferred         read after it
//	upstream's update may change the object  deferred         read after it
//	object exists and is ready               read             read
//	its controller has given up              deferred         error
//	a fault hides whether it exists          error            error; with Wait, waits
//	missing or not ready, behind any update  deferred         as below
//	missing, under Tracked, while what an    deferred         as below
//	  ancestor depends on is being created
//	missing or not ready, with Wait          deferred         waits
//	missing                                  error            error; Find gives nil, and Keep what it stored
//
// A deferred read is registered, its outputs are unknown, and one line says why.
// Behind an update of the object itself, or of the Helm release that has it, the read has the planned
// values. An update of labels or tags alone defers nothing. [ChangesWith] names the updates that matter.
//
// Every failure in this package fails the run, even if nothing uses the result,
// and ends the run's other waits. A failed run deletes nothing. This package's
// options fail the run if they reach a stock constructor or getter.
//
// Under pulumi.WithMocks nothing polls or defers: a read goes straight to the
// mock, unless package readtest scripts it.
package read
