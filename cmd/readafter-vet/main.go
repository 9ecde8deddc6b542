// Command readafter-vet finds the unsafe reads of a Pulumi program, and with -fix rewrites them.
// It runs alone or under go vet -vettool. Package readvet says what it reports.
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/readafter/readafter/read/readvet"
)

func main() { singlechecker.Main(readvet.Analyzer) }
