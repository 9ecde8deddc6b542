// Package layout has no code. Its tests hold the module to the import rules in docs/architecture.md.
package layout
