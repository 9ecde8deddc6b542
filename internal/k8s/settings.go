package k8s

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// restConfig chooses a cluster and credentials by the provider's own rules.
func restConfig(settings engine.Config) (*rest.Config, error) {
	config, err := clientConfig(settings)
	if err != nil {
		return nil, err
	}
	c, err := config.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("it selects no cluster: set the provider's kubeconfig or context, or KUBECONFIG")
	}
	return c, err
}

// clientConfig loads the kubeconfig that settings give, which is a path or contents, or else the environment's.
func clientConfig(settings engine.Config) (clientcmd.ClientConfig, error) {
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
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), nil
	} else if _, missing := os.Stat(path); missing == nil && noHome == nil {
		file, err = loadFile(path)
	} else if file, err = clientcmd.Load([]byte(given)); err != nil {
		err = fmt.Errorf("it names no file, and as contents %w", notKubeconfig(err))
	}
	if err != nil {
		return nil, err
	}
	return clientcmd.NewDefaultClientConfig(*file, overrides), nil
}

// accountHome is what ~ means to the provider, which ignores $HOME.
func accountHome() (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

// isCertain reports whether this process chooses the same cluster as the provider's, without asking either.
func isCertain(ctx *pulumi.Context, p engine.Provider) (bool, error) {
	given := p.Config.Get("kubeconfig")
	if filepath.IsAbs(given) || strings.HasPrefix(given, "~") || strings.ContainsAny(given, "\n{") {
		return true, nil
	}
	// The environment chooses. A default provider has the CLI's, and so does a program that the CLI started for this
	// run. That is not so under the Automation API, and an explicit provider may have EnvVarMappings that we cannot see.
	monitor, err := sdk.MonitorAddress(ctx)
	startedByCLI := monitor != "" && monitor == os.Getenv(pulumi.EnvMonitor)
	return given == "" && p.IsDefault() && startedByCLI && pathsAtStart != "" && ambientPaths() == pathsAtStart, err
}

// pathsAtStart shows whether the program has changed its environment since.
var pathsAtStart = ambientPaths()

// ambientPaths returns the kubeconfig files that the environment names, or "" if one depends on the current folder.
func ambientPaths() string {
	paths := clientcmd.NewDefaultClientConfigLoadingRules().Precedence
	if slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }) {
		return ""
	}
	return strings.Join(paths, "\n")
}
