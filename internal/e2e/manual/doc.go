// Package manual compiles the Go snippets of the README and the docs. Its test
// requires each snippet to stand, line for line, here, in examples/ or in an Example.
package manual
