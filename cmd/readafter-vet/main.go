// Command readafter-vet finds the unsafe reads of a Pulumi program, and with -fix rewrites them.
// Package readvet says what it reports.
//
//	readafter-vet [-fix] [-diff] [-json] [-tags list] packages
//	readafter-vet -install
//	go vet -vettool=readafter-vet packages
//
// It exits with 3 if it has printed findings as text, and with 1 if it could not do its work.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/readafter/readafter/read/readvet"
)

const (
	failed = 1
	misuse = 2
	found  = 3
)

func main() {
	if last := os.Args[len(os.Args)-1]; last == "-flags" || last == "-V=full" || strings.HasSuffix(last, ".cfg") {
		unitchecker.Main(readvet.Analyzer)
	}
	code, err := run()
	if _, reported := errors.AsType[*exec.ExitError](err); err != nil && !reported {
		fmt.Fprintln(os.Stderr, "readafter-vet:", err)
	}
	os.Exit(code)
}

// run has go vet load the packages and call this program on each. The usual driver for one
// analyzer compiles them first, which with a provider's SDK takes many times as long.
func run() (code int, err error) {
	var (
		fix    = flag.Bool("fix", false, "rewrite the reads that have a fix")
		diff   = flag.Bool("diff", false, "print the fixes as a diff, and change no file")
		asJSON = flag.Bool("json", false, "print the findings as JSON")
		tags   = flag.String("tags", "", "the build tags, separated by commas")
		adds   = flag.Bool("install", false, "add the library and this command to go.mod, if the module compiles with what they need")
	)
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: readafter-vet [flags] packages\n       readafter-vet -install\n\nreadafter-vet: %s\n\n", readvet.Analyzer.Doc)
		flag.PrintDefaults()
	}
	if flag.Parse(); *adds != (flag.NArg() == 0) {
		flag.Usage()
		return misuse, nil
	}
	if *adds {
		if err := install(ownVersion(), *tags, os.Stderr); err != nil {
			return failed, err
		}
		return 0, nil
	}
	self, err := os.Executable()
	if err != nil {
		return failed, err
	}
	var output, complaints bytes.Buffer
	vet := exec.CommandContext(context.Background(), "go", "vet", "-vettool="+self) //nolint:gosec // It is this program.
	vet.Stdout, vet.Stderr = &output, io.MultiWriter(os.Stderr, &complaints)
	if *tags != "" {
		vet.Args = append(vet.Args, "-tags="+*tags)
	}
	switch {
	case *diff:
		vet.Args = append(vet.Args, "-fix", "-diff")
	case *fix:
		vet.Args = append(vet.Args, "-fix")
	default:
		vet.Args = append(vet.Args, "-json")
	}
	vet.Args = append(vet.Args, flag.Args()...)
	failure := vet.Run()
	if *diff && output.Len() > 0 && complaints.Len() == 0 {
		failure = nil // To go vet, a diff is one.
	}
	if *fix && !*diff && failure == nil {
		failure = revendor(os.Stderr)
	}
	if *diff || *fix {
		_, err = output.WriteTo(os.Stdout)
	} else {
		code, err = report(&output, *asJSON)
	}
	if err = cmp.Or(failure, err); err != nil {
		return failed, err
	}
	return code, nil
}

// report prints what go vet has said of each package, as one list.
func report(output io.Reader, asJSON bool) (code int, err error) {
	all := map[string]map[string]json.RawMessage{}
	for in := json.NewDecoder(output); in.More(); {
		if err := in.Decode(&all); err != nil { // It adds to the map.
			return failed, fmt.Errorf("cannot read the output of go vet: %w", err)
		}
	}
	if asJSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "\t")
		return 0, out.Encode(all)
	}
	for _, pkg := range slices.Sorted(maps.Keys(all)) {
		var findings []struct{ Posn, Message string }
		if text := all[pkg][readvet.Analyzer.Name]; json.Unmarshal(text, &findings) != nil {
			return failed, fmt.Errorf("%s: %s", pkg, text)
		}
		for _, f := range findings {
			fmt.Fprintf(os.Stderr, "%s: %s\n", f.Posn, f.Message)
			code = found
		}
	}
	return code, nil
}
