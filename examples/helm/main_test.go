package main

import (
	"slices"
	"testing"

	"github.com/readafter/readafter/read/readtest"
)

func service(ingress ...any) map[string]any {
	return map[string]any{
		"spec":   map[string]any{"type": "LoadBalancer", "clusterIP": "10.0.0.7"},
		"status": map[string]any{"loadBalancer": map[string]any{"ingress": ingress}},
	}
}

func TestTheReadWaitsForAnAddress(t *testing.T) {
	// The Service is missing, then has no address, and then has one.
	world := readtest.New(nil).Script("live", readtest.Objects(nil, service(), service(map[string]any{"ip": "192.0.2.7"})))
	if err := world.Up(program); err != nil {
		t.Fatal(err)
	}
	if tries, edges := world.Tries("live"), world.Edges("live"); tries != 3 || !slices.Equal(edges, []string{"ingress"}) {
		t.Errorf("the read took %d tries, and follows %v", tries, edges)
	}
}
