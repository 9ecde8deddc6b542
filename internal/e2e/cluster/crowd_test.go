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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

const crowdSize = 200

// crowd starts many waits, each for a ConfigMap of its own.
func (w *world) crowd(ctx *pulumi.Context, opts ...pulumi.ResourceOption) {
	for i := range crowdSize {
		name := fmt.Sprint("late", i)
		getConfigMap(ctx, name, w.id(name), opts...)
	}
}

func (w *world) serveCrowd() {
	for i := range crowdSize {
		w.put(fmt.Sprint("late", i), "v")
	}
}

// newOwner makes a ConfigMap, and returns the ownerReferences of what it owns.
func (w *world) newOwner(name string) []any {
	w.put(name, "owner")
	uid := must(configMaps.in(w.ns).Get(context.Background(), name, metav1.GetOptions{})).GetUID()
	return []any{object{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": string(uid)}}
}

// settles waits until the library has so many watches open, and has stopped asking for anything else.
func (w *world) settles(proxy *kubernetes.Proxy, watches int64) {
	w.t.Helper()
	w.eventually(fmt.Sprint("the waits settled on ", watches, " watches"), func() bool {
		requests := proxy.Requests.Load()
		time.Sleep(3 * time.Second)
		return proxy.Watches.Load() == watches && proxy.Requests.Load() == requests
	})
}

func TestWaitsInANamespaceShareAWatch(t *testing.T) {
	const each = 10
	w := parallel(t)
	proxy := w.proxy(w.as(kubernetes.Admin), nil)
	owners, want := map[int][]any{}, object{}
	for i := range each {
		owners[i] = w.newOwner(fmt.Sprint("owner", i))
	}
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		for i := range each {
			n := fmt.Sprint(i)
			for name, id := range map[string]pulumi.Input{
				"named" + n:    w.id("named" + n),
				"labelled" + n: kube.Matching(str(w.ns), str("app=db,shard="+n)),
				"owned" + n:    kube.OwnedBy(getConfigMap(ctx, "owner"+n, w.id("owner"+n))),
			} {
				ctx.Export(name, valueOf(getConfigMap(ctx, name, id, kube.Until("jsonpath={.data.value}"))))
			}
		}
	}))
	w.settles(proxy, 1)
	for i := range each {
		n := fmt.Sprint(i)
		w.putWith("decoy"+n, object{"labels": object{"app": "web", "shard": n}})
		for name, metadata := range map[string]object{
			"named" + n: {}, "labelled" + n: {"labels": object{"app": "db", "shard": n}}, "owned" + n: {"ownerReferences": owners[i]},
		} {
			w.putWith(name, metadata)
			want[name] = name
		}
	}
	assert.Equal(t, want, w.ok(up.Wait()).Outputs())
}

func TestWaitsThatMayWatchOnlyByNameHaveAWatchEach(t *testing.T) {
	const waits = 12
	w := parallel(t)
	var names []any
	for i := range waits {
		names = append(names, fmt.Sprint("late", i))
	}
	w.grant("get")
	w.apply(roles, object{"name": "tenant"}, object{"rules": []any{
		object{"apiGroups": []any{""}, "resources": []any{"configmaps"}, "verbs": []any{"get", "watch"}, "resourceNames": names},
	}})
	proxy := w.proxy(w.as(kubernetes.Tenant), nil)
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		for _, name := range names {
			getConfigMap(ctx, name.(string), w.id(name.(string)), kube.Until("create"))
		}
	}))
	w.settles(proxy, waits)
	for _, name := range names {
		w.put(name.(string), "v")
	}
	w.ok(up.Wait())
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
			w.settles(proxy, 1)
			assert.NotEmpty(t, labelled(w.ns))
			if close(watching); failure == nil {
				w.serveCrowd()
				w.ok(up.Wait())
			} else {
				w.fails(up.Wait(), failure.Error())
			}
			w.eventually("every watch closed", func() bool { return proxy.Watches.Load() == 0 })
			assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, labelled(w.ns)) }, 20*time.Second, 50*time.Millisecond)
		})
	}
}
