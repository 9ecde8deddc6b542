// Package client wraps a Kubernetes client, and knows nothing of Pulumi.
package client

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

type Client struct{ api dynamic.ResourceInterface }

func (c Client) Exists(name string) bool { return c.get(name) == nil }

func (c Client) get(name string) error {
	_, err := c.api.Get(context.Background(), name, metav1.GetOptions{})
	return err
}

func (c Client) Await(name string) {
	for !c.Exists(name) {
		time.Sleep(time.Second)
	}
}

func (c Client) Remove(name string) {
	if c.Exists(name) {
		c.api.Delete(context.Background(), name, metav1.DeleteOptions{})
	}
}
