// Package life takes recipes through the whole life of a stack on the real CLI, and checks them after each event.
//
// A command of the CLI is the cost, so one stack holds many recipes, and the names of its resources tell whose step, error
// or secret something is. The package knows no recipe and no language: it hands the program a [Script], and that is all.
//
// A row of the table is one [Setup]. A cell is one check of one recipe after one event.
package life
