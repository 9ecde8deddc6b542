package cluster

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// drill is a deployed stack whose awaited object has gone, so that the next up waits.
// Part of the stack is declared in a callback, which a run that ended early would delete.
type drill struct {
	*world
	program cli.Program
	uids    map[string]string
}

func newDrill(w *world, opts ...pulumi.ResourceOption) *drill {
	d := &drill{world: w, program: inline(func(ctx *pulumi.Context) {
		all := pulumi.Composite(append(opts, read.Wait(time.Hour), deps.On(newConfigMap(ctx, "before", str(""))))...)
		valueOf(getConfigMap(ctx, "late", w.id("late"), all)).ApplyT(func(v string) bool { return newConfigMap(ctx, "inside", str(v)) != nil })
	})}
	w.put("late", "v")
	w.up(d.program)
	require.NoError(w.t, w.remove(configMaps, "late"))
	d.uids = d.managed()
	require.Len(w.t, d.uids, 2)
	return d
}

func (d *drill) managed() map[string]string {
	uids := map[string]string{}
	for _, obj := range d.list(configMaps) {
		if obj.GetName() != "late" {
			uids[obj.GetName()] = string(obj.GetUID())
		}
	}
	return uids
}

// recovers requires that a plain up succeeds and that nothing was lost.
func (d *drill) recovers() {
	d.t.Helper()
	d.put("late", "v")
	assert.Empty(d.t, d.up(d.program).Changes())
	assert.Equal(d.t, d.uids, d.managed())
	assert.Equal(d.t, []string{"before"}, d.Edges("late"))
}

// survives requires that the up that met the fault itself succeeds.
func (d *drill) survives(up cli.Command) {
	d.t.Helper()
	d.put("late", "v")
	d.ok(up.Wait())
	d.recovers()
}

// eachWait runs a test for a wait that asks the provider, and for one that watches.
func eachWait(t *testing.T, test func(*testing.T, *drill)) {
	t.Parallel()
	for name, opt := range map[string]pulumi.ResourceOption{"polling": pulumi.Composite(), "watching": kube.Until("create")} {
		t.Run(name, func(t *testing.T) { test(t, newDrill(parallel(t), opt)) })
	}
}

func TestFaultSIGINT(t *testing.T) {
	eachWait(t, func(t *testing.T, d *drill) {
		up := d.waiting(d.program)
		require.NoError(t, up.Process.Signal(os.Interrupt))
		d.fails(up.Wait(), "cancel")
		d.recovers()
	})
}

func (d *drill) killProvider() {
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(d.Dir, "provider.pid")))))))
	require.NoError(d.t, must(os.FindProcess(pid)).Kill())
}

func TestFaultSIGKILL(t *testing.T) {
	eachWait(t, func(t *testing.T, d *drill) {
		up := d.waiting(d.program)
		require.NoError(t, up.Process.Kill())
		d.killProvider()
		d.fails(up.Wait())
		d.ok(d.Run(nil, "cancel", "--yes")) // Any killed CLI leaves its lock on the stack.
		d.recovers()
	})
}

func TestFaultProviderKilled(t *testing.T) {
	eachWait(t, func(_ *testing.T, d *drill) {
		up := d.waiting(d.program)
		d.killProvider()
		d.put("late", "v")
		d.fails(up.Wait())
		d.recovers()
	})
}

func TestFaultAPIServerRestart(t *testing.T) {
	w := newWorld(t)
	d := newDrill(w, kube.Until("create"))
	up := d.waiting(d.program)
	require.NoError(t, server.Restart(func() { d.sees("unreachable") }))
	d.survives(up)
}

func TestFaultServerErrors(t *testing.T) {
	for _, code := range []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusRequestTimeout, http.StatusOK} {
		for name, opt := range map[string]pulumi.ResourceOption{"polling": pulumi.Composite(), "watching": kube.Until("create")} {
			t.Run(name+strconv.Itoa(code), func(t *testing.T) {
				w := parallel(t)
				var faults atomic.Int32
				proxy := w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
					spoil := strings.Contains(r.URL.String(), "late") && faults.Add(-1) >= 0
					if spoil {
						rw.Header().Set("Content-Type", "text/html")
						rw.WriteHeader(code)
						_, _ = io.WriteString(rw, "<html>Try again</html>")
					}
					return spoil
				})
				d := newDrill(w, opt)
				up := d.waiting(d.program)
				faults.Store(3)
				proxy.CloseClientConnections()
				d.eventually("the faults were served", func() bool { return faults.Load() < 0 })
				d.survives(up)
			})
		}
	}
}

func TestFaultCredentialsExpire(t *testing.T) {
	w := parallel(t)
	config := w.as(kubernetes.Admin)
	setToken := w.withPlugin(config)
	var valid atomic.Value
	rotate := func(token string) {
		setToken(token)
		valid.Store("Bearer " + token)
	}
	rotate("first")
	proxy := w.proxy(config, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") == valid.Load() {
			r.Header.Set("Authorization", "Bearer "+server.Token(kubernetes.Admin))
		}
		return false
	})
	d := newDrill(w, kube.Until("create"))

	up := d.waiting(d.program)
	d.eventually("a watch opened", func() bool { return proxy.Watches.Load() == 1 })
	rotate("second")
	requests := proxy.Requests.Load()
	proxy.CloseClientConnections()
	d.eventually("a watch opened with the new token", func() bool { return proxy.Requests.Load() > requests+2 && proxy.Watches.Load() == 1 })

	valid.Store("none")
	proxy.CloseClientConnections()
	d.fails(up.Wait(), "refuses the provider's credentials")
	rotate("third")
	d.recovers()
}

func TestFaultObjectDeletedOnceReady(t *testing.T) {
	w := parallel(t)
	var armed atomic.Bool
	d := newDrill(w, kube.Until("create"), read.Until(func(context.Context, read.Target) error {
		if armed.Swap(false) {
			return w.remove(configMaps, "late")
		}
		return nil
	}))
	armed.Store(true)
	d.put("late", "v")
	d.fails(d.tryUp(d.program), "does not exist")
	d.recovers()
}
