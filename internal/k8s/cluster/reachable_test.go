package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

func kubeconfigOf(server, user string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c", "users": [{"name": "u", "user": {%s}}],
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}], "clusters": [{"name": "c", "cluster": {"server": %q}}]}`, user, server)
}

func TestReachable(t *testing.T) {
	ok, api := reply(200, "ok"), reply(200, `{"kind":"APIVersions","versions":["v1"]}`)
	for name, c := range map[string]struct {
		readyz, api http.HandlerFunc
		want        rule.Sighting
	}{
		"ready":                        {ok, api, rule.Ready},
		"starting":                     {reply(500, "[-]etcd failed"), api, rule.Unready},
		"an unknown user":              {ok, reply(403, ""), rule.Unready},
		"a token that is not accepted": {reply(401, ""), reply(401, ""), rule.Unready},
		"a gateway with no readyz":     {http.NotFound, api, rule.Ready},
		"a gateway with no cluster":    {http.NotFound, http.NotFound, rule.Unready},
		"a login page":                 {ok, reply(200, "<html>Log in</html>"), rule.Unready},
		"another service":              {ok, reply(200, "{}"), rule.Unready},
	} {
		mux := http.NewServeMux()
		mux.Handle("/readyz", c.readyz)
		mux.Handle("/api", c.api)
		server := httptest.NewServer(mux)
		err := CheckReachable(t.Context(), kubeconfigOf(server.URL, ""))
		server.Close()
		assert.Equal(t, c.want, wait.Saw(err), "%s: %v", name, err)
	}
}

func TestAKubeconfigThatCanNeverBeReachable(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	const plugin = `"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "no-such-plugin", "interactiveMode": "Never"}`
	for kubeconfig, want := range map[string]string{
		" ":                                      "is empty",
		"users: hunter2":                         "not a valid kubeconfig",
		`{"apiVersion": "v1", "kind": "Config"}`: "selects no cluster",
		kubeconfigOf(server.URL, plugin):         "install the kubeconfig's credential plugin",
	} {
		_, err := wait.Observe(CheckReachable(t.Context(), kubeconfig))
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
