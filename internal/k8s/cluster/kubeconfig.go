package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readafter/readafter/internal/redact"
)

// maxFile bounds a kubeconfig and each file that it refers to.
const maxFile = 16 << 20

// SelfContained returns the kubeconfig at path, with the files that it refers to inlined.
func SelfContained(path string) (string, error) {
	if path == "" || strings.ContainsAny(path, "\n{") {
		return "", errors.New("the argument is empty, or is contents and not a path: pass the file's path")
	}
	path, err := expandHome(path, os.UserHomeDir)
	if err != nil {
		return "", err
	}
	config, err := loadFile(path)
	if err != nil {
		return "", err
	}
	if len(config.Clusters) == 0 {
		return "", fmt.Errorf("%s: it has no clusters: pass a kubeconfig that has one", redact.Quote(path))
	}
	if err := inline(config, path); err != nil {
		return "", fmt.Errorf("%s refers to a file that cannot be inlined: %w", redact.Quote(path), err)
	}
	contents, err := clientcmd.Write(*config)
	if err != nil {
		return "", fmt.Errorf("%s: %w", redact.Quote(path), notKubeconfig(err))
	}
	return string(contents), nil
}

func inline(config *clientcmdapi.Config, origin string) error {
	for _, c := range config.Clusters {
		c.LocationOfOrigin = origin
	}
	for _, user := range config.AuthInfos {
		user.LocationOfOrigin = origin
	}
	if err := clientcmd.ResolveLocalPaths(config); err != nil {
		return err
	}
	var errs []error
	// As for kubectl, a file that cannot be read matters only to whoever uses its entry. So there its path stays.
	take := func(inUse bool, path *string, data *[]byte) {
		if *path != "" && len(*data) == 0 {
			contents, err := readFile(*path)
			if err != nil && !inUse {
				return
			}
			*data, errs = contents, append(errs, err)
		}
		*path = ""
	}
	current := cmp.Or(config.Contexts[config.CurrentContext], &clientcmdapi.Context{})
	for name, c := range config.Clusters {
		take(name == current.Cluster, &c.CertificateAuthority, &c.CertificateAuthorityData)
	}
	for name, user := range config.AuthInfos {
		inUse := name == current.AuthInfo
		take(inUse, &user.ClientCertificate, &user.ClientCertificateData)
		take(inUse, &user.ClientKey, &user.ClientKeyData)
		var token []byte
		if take(inUse, &user.TokenFile, &token); len(token) > 0 {
			user.Token = strings.TrimSpace(string(token))
		}
	}
	return errors.Join(errs...)
}

func expandHome(path string, homeDir func() (string, error)) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := homeDir()
	if err != nil {
		return "", fmt.Errorf("cannot expand ~: %w", err)
	}
	return filepath.Join(home, path[1:]), nil
}

func loadFile(path string) (*clientcmdapi.Config, error) {
	contents, err := readFile(path)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(contents)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", redact.Quote(path), notKubeconfig(err))
	}
	return config, nil
}

func readFile(path string) ([]byte, error) {
	var contents []byte
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxFile:
		err = fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	default:
		contents, err = os.ReadFile(path) //nolint:gosec // The path is the caller's own.
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err == nil {
		return contents, nil
	}
	// A key pasted where its path belongs must not be repeated.
	if len(path) > 255 || strings.Contains(path, "\n") {
		return nil, fmt.Errorf("a path that looks like data: %w: inline data belongs in the field that ends in -data", err)
	}
	return nil, fmt.Errorf("%s: %w: check the path", redact.Quote(path), err)
}

// harmless matches the parts of a parser's error that quote nothing from the file.
var harmless = regexp.MustCompile(`yaml: (line \d+: )?[a-zA-Z0-9 :-]+$|line \d+|illegal base64 data|duplicate name|` +
	`cannot unmarshal \w+`)

// notKubeconfig replaces a parser's error, which may quote credentials.
func notKubeconfig(err error) error {
	detail := ""
	if runtime.IsNotRegisteredError(err) {
		detail = " (its apiVersion is not v1, or its kind is not Config)"
	} else if found := harmless.FindString(err.Error()); found != "" {
		detail = " (" + found + ")"
	}
	return fmt.Errorf("it is not a valid kubeconfig%s: check it with kubectl config view", detail)
}
