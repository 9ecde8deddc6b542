package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

const (
	discoveryText = `{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true}]}`
	groupsText    = `{"kind":"APIGroupList","apiVersion":"v1","groups":[{"name":"listed.io","versions":[{"groupVersion":"listed.io/v1","version":"v1"}]}]}`
	goneText      = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","code":404,"details":{"name":"late"}}`
)

var late = dialect.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "ns", Name: "late"}

func configMap(value string) string {
	return `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"late"},"data":{"value":"` + value + `"}}`
}

func reply(code int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(text, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, text)
	}
}

// serve returns a connection to a server that has ConfigMaps, and answers for one of them with get and watch.
func serve(t *testing.T, get, watch http.HandlerFunc) *Connection {
	mux := http.NewServeMux()
	mux.Handle("/api/v1", reply(http.StatusOK, discoveryText))
	mux.Handle("/apis", reply(http.StatusOK, groupsText))
	mux.Handle("/api/v1/namespaces/ns/configmaps/late", get)
	mux.Handle("/api/v1/namespaces/ns/configmaps", watch)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c, err := connect(t.Context(), &rest.Config{Host: server.URL}, requestRate)
	require.NoError(t, err)
	c.certain = true
	return c
}

func isReady(obj *unstructured.Unstructured) error {
	if obj == nil {
		return wait.ErrMissing
	}
	if value := obj.Object["data"].(map[string]any)["value"]; value != "ready" {
		return wait.NotYetf("%v", value)
	}
	return nil
}

func TestRepliesAreSorted(t *testing.T) {
	const final = rule.Unseen
	for name, c := range map[string]struct {
		code    int
		text    string
		seen    rule.Sighting
		glimpse dialect.Existence
	}{
		"the object":          {200, configMap("ready"), rule.Ready, dialect.Present},
		"the server's 404":    {404, goneText, rule.Missing, dialect.Absent},
		"a proxy's 404":       {404, "not found", rule.Unsure, dialect.Faulty},
		"another thing's 404": {404, strings.Replace(goneText, "late", "route", 1), rule.Unsure, dialect.Faulty},
		"a login page":        {200, "<html>Log in</html>", rule.Unsure, dialect.Faulty},
		"another object":      {200, strings.Replace(configMap("ready"), "late", "other", 1), rule.Unsure, dialect.Faulty},
		"408":                 {408, "", rule.Unsure, dialect.Faulty},
		"429":                 {429, "", rule.Unsure, dialect.Faulty},
		"503":                 {503, "", rule.Unsure, dialect.Faulty},
		"400":                 {400, "", final, dialect.CannotAsk},
		"401":                 {401, "", final, dialect.CannotAsk},
		"403":                 {403, "", final, dialect.CannotAsk},
	} {
		t.Run(name, func(t *testing.T) {
			conn := serve(t, reply(c.code, c.text), http.NotFound)
			seen, err := wait.Observe(conn.Observe(t.Context(), late, false, isReady))
			assert.Equal(t, c.seen, seen.Sighting, seen.Reason)
			assert.Equal(t, c.seen == final, err != nil, err)
			glimpse, _ := conn.CheckExists(t.Context(), late)
			assert.Equal(t, c.glimpse, glimpse)
		})
	}
}

func TestAKindIsAbsentOnlyIfItsGroupIsNotListed(t *testing.T) {
	c := serve(t, http.NotFound, http.NotFound)
	for apiVersion, want := range map[string]dialect.Existence{"v1": dialect.Absent, "other.io/v1": dialect.Absent, "listed.io/v1": dialect.Faulty} {
		glimpse, _ := c.CheckExists(t.Context(), dialect.Object{APIVersion: apiVersion, Kind: "Service", Name: "late"})
		assert.Equal(t, want, glimpse, apiVersion)
	}
}

func event(kind, name string) string {
	return `{"type":"` + kind + `","object":{"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1",` +
		`"metadata":{"name":"` + name + `","resourceVersion":"2"}}}` + "\n"
}

func TestWatchesEnd(t *testing.T) {
	for name, c := range map[string]struct {
		events string
		// later is what a get finds once the watch is open, and reason is "" for ready.
		later, reason string
	}{
		"when it is ready":            {event("ADDED", "late"), "ready", ""},
		"when it closes":              {event("ADDED", "late"), "starting", "starting"},
		"when it expires":             {`{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","code":410}}`, "ready", "not found"},
		"with another object's event": {event("ADDED", "other"), "ready", "not found"},
	} {
		t.Run(name, func(t *testing.T) {
			var watched atomic.Bool
			conn := serve(t, func(w http.ResponseWriter, r *http.Request) {
				map[bool]http.HandlerFunc{false: reply(404, goneText), true: reply(200, configMap(c.later))}[watched.Load()](w, r)
			}, func(w http.ResponseWriter, r *http.Request) {
				assert.Contains(t, r.Header.Get("Accept"), "as=PartialObjectMetadata")
				watched.Store(true)
				reply(200, c.events)(w, r)
			})
			seen, err := wait.Observe(conn.Observe(t.Context(), late, true, isReady))
			require.NoError(t, err)
			assert.Equal(t, c.reason, seen.Reason)
		})
	}
}

func TestADeletionJustBeforeTheWatchIsSeen(t *testing.T) {
	var watched atomic.Bool
	conn := serve(t, func(w http.ResponseWriter, r *http.Request) {
		map[bool]http.HandlerFunc{false: reply(200, configMap("v")), true: reply(404, goneText)}[watched.Load()](w, r)
	}, func(w http.ResponseWriter, r *http.Request) {
		watched.Store(true)
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	})
	require.NoError(t, conn.AwaitDeletion(t.Context(), late, true))
}

func TestADeniedWatchIsNotAskedForAgain(t *testing.T) {
	var watches atomic.Int32
	c := serve(t, reply(404, goneText), func(w http.ResponseWriter, _ *http.Request) {
		watches.Add(1)
		w.WriteHeader(http.StatusForbidden)
	})
	for range 3 {
		require.ErrorIs(t, c.Observe(t.Context(), late, true, isReady), wait.ErrMissing)
	}
	assert.EqualValues(t, 1, watches.Load())
}

func TestTheBudgetRisesWithTheProviders(t *testing.T) {
	for text, want := range map[string]float32{"": requestRate, "{": requestRate, `{"qps":50,"burst":120}`: requestRate, `{"qps":150}`: 150, `{"qps":5000}`: topRate} {
		assert.InDelta(t, want, rateOf(engine.Config{Get: func(string) string { return text }}), 0, text)
	}
}
