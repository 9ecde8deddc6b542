// Package kept is what read.Keep stores in a stack. It works on plain values, so that every front end can use it. Start at [Keep].
//
// A Keep has one resource of its own, and a second for a while:
//
//	NAME-kept-TYPE           The holder is a component, whose one output is the record. The engine takes a component's outputs
//	                         whatever the targets, and shows no step for them. It has the Keep's parent, protection and aliases.
//	NAME-kept-TYPE-latest-N  The spare has the record if --target has left a new holder uncreated, or may delete one. It is a
//	                         read of a Stash, which the engine stores in any up. The next full up drops it.
//
// Every later release must open these, and the Stashes of formats 1 and 2: see migrate.go and testdata/stacks.
package kept
