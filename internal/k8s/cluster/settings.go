package cluster

import (
	"cmp"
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

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
)

// ConfigOf returns the settings of a provider as client-go takes them, or an error if they lead to no cluster.
func ConfigOf(settings engine.Config) (*rest.Config, error) {
	if dialect.Renders(settings) {
		return nil, errors.New("the provider has renderYamlToDirectory, and so has no cluster to watch: use a provider without it")
	}
	config, err := restConfig(settings)
	if err != nil {
		return nil, fmt.Errorf("the provider's kubeconfig: %w", err)
	}
	return config, nil
}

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
// monitor is the address of the run's resource monitor.
func isCertain(p engine.Provider, monitor string) bool {
	given := p.Config.Get("kubeconfig")
	if filepath.IsAbs(given) || strings.HasPrefix(given, "~") || strings.ContainsAny(given, "\n{") {
		return true
	}
	// The environment chooses. A default provider has the CLI's, and so does a program that the CLI started for this
	// run. That is not so under the Automation API, and an explicit provider may have EnvVarMappings that we cannot see.
	startedByCLI := monitor != "" && monitor == os.Getenv(pulumi.EnvMonitor)
	return given == "" && p.IsDefault() && startedByCLI && pathsAtStart != "" && ambientPaths() == pathsAtStart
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

// NamespaceOf returns the namespace in which a provider puts what names none, or "".
func NamespaceOf(settings engine.Config) string {
	config, err := clientConfig(settings)
	if err != nil {
		return "" // The connection reports that.
	}
	ofContext, _, _ := config.Namespace()
	return cmp.Or(settings.Get("namespace"), ofContext)
}
