package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/wait"
)

// reachTime bounds one try of CheckReachable. The address of a new cluster often drops packets, and so never refuses.
const reachTime = 20 * time.Second

// CheckReachable returns nil if the API server of a kubeconfig's current context is ready, and accepts its user.
// The kubeconfig is a path or contents, as a provider takes it.
//
// A new cluster may lack its DNS name, its certificate and its access rules for a while, so whatever
// the network or the server answers is a *wait.NotYet. Only a kubeconfig that could never work is a final error.
func CheckReachable(ctx context.Context, kubeconfig string) error {
	if strings.TrimSpace(kubeconfig) == "" {
		return errors.New("the kubeconfig is empty: pass the contents or the path that the cluster's resource gives")
	}
	config, err := restConfig(engine.Config{Get: func(key string) string { return map[string]string{"kubeconfig": kubeconfig}[key] }})
	if err != nil {
		return fmt.Errorf("the kubeconfig: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, reachTime)
	defer cancel()
	c, err := connect(ctx, config, requestRate)
	if err != nil {
		return fmt.Errorf("the kubeconfig has unusable credentials: %w", err)
	}

	err = askIfReady(ctx, c.discovery.RESTClient())
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "getting credentials: exec: executable") && strings.Contains(err.Error(), "not found"):
		return fmt.Errorf("%s\n  install the kubeconfig's credential plugin", redact.Line(err.Error()))
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return wait.NotYetf("the API server refuses the kubeconfig's user: %v", err)
	}
	return wait.NotYetf("the API server is not ready: %v", err)
}

// askIfReady asks for /readyz, which any user may get, and then for /api, which only a known one may.
func askIfReady(ctx context.Context, client rest.Interface) error {
	// A gateway may pass on nothing but the API itself. Then that must do.
	err := client.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return err
	}
	var api metav1.APIVersions
	if err := client.Get().AbsPath("/api").MaxRetries(0).Do(ctx).Into(&api); err != nil {
		return err
	}
	if len(api.Versions) == 0 {
		return errors.New("what answers at its address is no API server")
	}
	return nil
}
