package k8s

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
)

// restConfig chooses a cluster and credentials by the provider's own rules.
func restConfig(settings engine.Config) (*rest.Config, error) {
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: settings.Get("context"),
		Context:        clientcmdapi.Context{Cluster: settings.Get("cluster")},
	}
	var (
		file *clientcmdapi.Config
		err  error
	)
	given := settings.Get("kubeconfig")
	path, noHome := expandHome(given, accountHome)
	if given == "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.WarnIfAllMissing = false
		if _, err := rules.Load(); err != nil {
			return nil, fmt.Errorf("%s: %w", redact.List(rules.Precedence), notKubeconfig(err))
		}
		return usable(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
	} else if _, missing := os.Stat(path); missing == nil && noHome == nil {
		file, err = loadFile(path)
	} else if file, err = clientcmd.Load([]byte(given)); err != nil {
		err = fmt.Errorf("it names no file, and as contents %w", notKubeconfig(err))
	}
	if err != nil {
		return nil, err
	}
	return usable(clientcmd.NewDefaultClientConfig(*file, overrides))
}

func usable(config clientcmd.ClientConfig) (*rest.Config, error) {
	c, err := config.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("it selects no cluster: set the provider's kubeconfig or context, or KUBECONFIG")
	}
	return c, err
}

// accountHome is what ~ means to the provider, which ignores $HOME.
func accountHome() (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

// isCertain reports whether settings choose the same cluster in any process, whatever its environment and folder.
func isCertain(settings engine.Config) bool {
	given := settings.Get("kubeconfig")
	return filepath.IsAbs(given) || strings.HasPrefix(given, "~") || strings.ContainsAny(given, "\n{")
}
