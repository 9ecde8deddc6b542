package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"k8s.io/klog/v2"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

const crowdSize = 200

// crowd starts many waits for the ConfigMap "late".
func (w *world) crowd(ctx *pulumi.Context, opts ...pulumi.ResourceOption) {
	for i := range crowdSize {
		getConfigMap(ctx, fmt.Sprint("late", i), w.id("late"), opts...)
	}
}

// labelled returns the stacks of the goroutines that descend from one with the label.
func labelled(label string) string {
	var profile, found strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // A Builder cannot fail.
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, label) {
			found.WriteString(stack + "\n\n")
		}
	}
	return found.String()
}

// forbidThrottlingNoise requires that client-go prints no complaint of throttling, which the CLI would show.
func forbidThrottlingNoise(t *testing.T) {
	state, path := klog.CaptureState(), filepath.Join(t.TempDir(), "klog")
	file := must(os.Create(path))
	klog.LogToStderr(false)
	klog.SetOutput(file)
	t.Cleanup(func() {
		state.Restore()
		assert.NoError(t, file.Close())
		assert.NotContains(t, string(must(os.ReadFile(path))), "throttling")
	})
}

func TestCrowdLeavesNoGoroutineOrWatch(t *testing.T) {
	forbidThrottlingNoise(t)
	for name, failure := range map[string]error{"success": nil, "failure": errors.New("bad settings")} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			proxy := w.proxy(w.as(kubernetes.Admin), nil)
			watching := make(chan struct{})
			program := cli.Inline(read.Program(func(ctx *pulumi.Context) error {
				w.crowd(ctx, kube.Until("create"))
				<-watching
				return failure
			}))
			up := w.startUp(func(ctx context.Context, info pulumi.RunInfo, env []string) (err error) {
				pprof.Do(ctx, pprof.Labels("run", w.ns), func(ctx context.Context) { err = program(ctx, info, env) })
				return err
			})
			w.eventually("every watch opened", func() bool { return proxy.Watches.Load() == crowdSize })
			assert.NotEmpty(t, labelled(w.ns))
			if close(watching); failure == nil {
				w.put("late", "v")
				w.ok(up.Wait())
			} else {
				w.fails(up.Wait(), failure.Error())
			}
			w.eventually("every watch closed", func() bool { return proxy.Watches.Load() == 0 })
			assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, labelled(w.ns)) }, 20*time.Second, 50*time.Millisecond)
		})
	}
}
