// Command health scores kube.HealthOf, kstatus and condition=Ready on labelled objects.
//
// Its argument is a file with one {"label": ..., "object": ...} on each line. A label is "ready", "progressing" or "failed".
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/readafter/readafter/read/kube"
)

type sample struct {
	Label  string
	Object unstructured.Unstructured
}

func main() {
	samples, err := load(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	ours := func(obj *unstructured.Unstructured) kube.State { return kube.HealthOf(obj).State }
	fmt.Println("| Rule | Found | Early | Abandoned | Called failed |\n| --- | --- | --- | --- | --- |")
	score("kube.HealthOf, on the first half of the groups", slices.DeleteFunc(slices.Clone(samples), isInSecondHalf), ours)
	score("kube.HealthOf, on the second half", slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !isInSecondHalf(s) }), ours)
	score("kube.HealthOf", samples, ours)
	score("kstatus", samples, byKstatus)
	score("condition=Ready", samples, byCondition)
}

// isInSecondHalf splits the API groups. A convention that is drawn from one half is judged by its score on the other.
func isInSecondHalf(s sample) bool {
	return crc32.ChecksumIEEE([]byte(s.Object.GroupVersionKind().Group))%2 == 1
}

func load(args []string) (samples []sample, err error) {
	if len(args) != 1 {
		return nil, errors.New("pass the path of the labelled objects")
	}
	file, err := os.Open(args[0])
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	for lines := json.NewDecoder(file); lines.More(); {
		var s sample
		if err := lines.Decode(&s); err != nil {
			return nil, fmt.Errorf("%s, object %d: %w", args[0], len(samples)+1, err)
		}
		samples = append(samples, s)
	}
	return samples, nil
}

func score(name string, samples []sample, rule func(*unstructured.Unstructured) kube.State) {
	share := func(called kube.State, labels ...string) string {
		n, of := 0, 0
		for _, s := range samples {
			if !slices.Contains(labels, s.Label) {
				continue
			}
			if of++; rule(&s.Object) == called {
				n++
			}
		}
		return fmt.Sprintf("%.3f (%d of %d)", float64(n)/float64(of), n, of)
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", name,
		share(kube.Healthy, "ready"), share(kube.Healthy, "progressing", "failed"), share(kube.Failed, "ready", "progressing"), share(kube.Failed, "failed"))
}

func byKstatus(obj *unstructured.Unstructured) kube.State {
	result, err := kstatus.Compute(obj)
	if err != nil {
		return kube.Progressing
	}
	return map[kstatus.Status]kube.State{kstatus.CurrentStatus: kube.Healthy, kstatus.FailedStatus: kube.Failed}[result.Status]
}

// byCondition is kubectl wait's rule.
func byCondition(obj *unstructured.Unstructured) kube.State {
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	for _, c := range conditions {
		c, _ := c.(map[string]any)
		observed, found, _ := unstructured.NestedInt64(c, "observedGeneration")
		if !found {
			observed, found, _ = unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
		}
		if c["type"] == "Ready" && c["status"] == "True" && (!found || observed >= obj.GetGeneration()) {
			return kube.Healthy
		}
	}
	return kube.Progressing
}
