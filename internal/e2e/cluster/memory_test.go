package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// BenchmarkMemory reports what this process allocates in an up that waits, beside an up with one plain read. The program runs in this process.
func BenchmarkMemory(b *testing.B) {
	large := strings.Repeat("x", 1<<20-1024)
	w := newWorld(b)
	for i := range 90 {
		w.apply(secrets, object{"name": fmt.Sprint("other", i)}, object{"stringData": object{"key": large}})
	}
	owner := w.newOwner("owner")
	awaitSecrets := func(ctx *pulumi.Context, n int, opts ...pulumi.ResourceOption) {
		for i := range n {
			must(read.Get(ctx, corev1.GetSecret, fmt.Sprint("late", i), w.id(fmt.Sprint("late", i)), kube.Until("create"), pulumi.Composite(opts...)))
		}
	}
	for _, c := range []struct {
		name  string
		waits int
		body  func(*pulumi.Context)
	}{
		{"OwnedBy", 1, func(ctx *pulumi.Context) {
			must(read.Get(ctx, corev1.GetSecret, "owned", kube.OwnedBy(getConfigMap(ctx, "owner", w.id("owner"))), read.Wait(time.Minute)))
		}},
		{"NineByName", 9, func(ctx *pulumi.Context) { awaitSecrets(ctx, 9) }},
		{"TwentyBehindASecret", 20, func(ctx *pulumi.Context) {
			awaitSecrets(ctx, 20, deps.On(must(read.Get(ctx, corev1.GetSecret, "large", w.id("other0")))))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			bench.Compare(b, bench.Of(c.name, func() {
				up := w.startUp(inline(c.body))
				time.Sleep(5 * time.Second) // To read the screen again and again would count too.
				for i := range c.waits {
					w.apply(secrets, object{"name": fmt.Sprint("late", i), "ownerReferences": owner}, nil)
				}
				w.ok(up.Wait())
				for i := range c.waits {
					require.NoError(b, w.remove(secrets, fmt.Sprint("late", i)))
				}
			}), bench.Of("plain", func() { w.up(inline(func(ctx *pulumi.Context) { getConfigMap(ctx, "owner", w.id("owner")) })) }))
		})
	}
}
