package cluster

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func TestGetThatIsNeverAnswered(t *testing.T) {
	w := parallel(t)
	w.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
		spoil := strings.HasSuffix(r.URL.Path, "/late")
		if spoil {
			<-r.Context().Done()
		}
		return spoil
	})
	w.fails(w.tryUp(w.await(read.Wait(time.Second))), "timed out after 1s", "no answer")
}

func TestWatchThatStaysSilent(t *testing.T) {
	w := parallel(t)
	watching := make(chan struct{})
	open := sync.OnceFunc(func() { close(watching) })
	w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
		spoil := kubernetes.IsOurs(r) && kubernetes.IsWatch(r)
		if spoil {
			_ = http.NewResponseController(rw).Flush()
			open()
			<-r.Context().Done()
		}
		return spoil
	})
	up := w.startUp(w.await(kube.Until("create"), read.Wait(5*time.Second)))
	<-watching
	w.put("late", "v")
	assert.Equal(t, "v", w.ok(up.Wait()).Outputs()["value"])
}
