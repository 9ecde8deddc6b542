package read

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// Target is the object that a [Condition] is asked about.
type Target struct {
	// Type is the object's type token. Both are empty for [Lookup] and [Func].
	Type, ID string
	// Provider is the read's provider, or nil for the default one.
	Provider pulumi.ProviderResource
	Pulumi   *pulumi.Context
}

// Condition says whether an object is ready: nil for yes, [NotYet] to be asked
// again, and any other error to fail. It may block, to watch, until its context
// ends. In a preview it is asked once and has ten seconds.
type Condition func(context.Context, Target) error

// NotYet is the error with which a [Condition] or a [Func] asks to be called again.
// The reason appears in the status line and in a timeout, so it must not be secret.
func NotYet(reason string) error {
	if reason == "" {
		reason = "not ready"
	}
	return &wait.NotYet{Reason: reason}
}

// Wait makes an up wait until the object exists, for at most timeout from when its
// upstreams are done. A preview checks once, and defers the read if it must.
// The environment variable READAFTER_MAX_WAIT, such as 30s, caps every wait.
func Wait(timeout time.Duration) pulumi.ResourceOption {
	return option.New("read.Wait", func(s *option.Settings) error {
		if timeout < time.Millisecond {
			return fmt.Errorf("the timeout is %v: give a duration such as 2*time.Minute", timeout)
		}
		s.AwaitObject()
		s.Timeout = timeout
		return nil
	})
}

// Until also waits until c holds. It is asked only once the object exists.
// Without [Wait], the timeout is ten minutes.
func Until(c Condition) pulumi.ResourceOption {
	return option.New("read.Until", func(s *option.Settings) error {
		if c == nil {
			return hold.ErrNilFunc
		}
		s.AwaitObject()
		s.Conditions = append(s.Conditions, func(ctx context.Context, t option.Target) error {
			return c(ctx, Target{t.Token, t.ID, t.Provider, t.Pulumi})
		})
		return s.CheckTakesConditions()
	})
}

// When makes a [Lookup], a [TryLookup] or a [Func] wait until ready accepts its result. ready returns nil,
// [NotYet], or another error to fail. T must be the type of the result. Without [Wait], the timeout is ten minutes.
func When[T any](ready func(T) error) pulumi.ResourceOption {
	return option.New("read.When", func(s *option.Settings) error {
		if ready == nil {
			return hold.ErrNilFunc
		}
		return option.When(s, ready)
	})
}

// Every sets the least time between two tries of a wait. It does not make a read wait.
func Every(interval time.Duration) pulumi.ResourceOption {
	return option.New("read.Every", func(s *option.Settings) error {
		if interval < time.Millisecond {
			return fmt.Errorf("the interval is %v: give a duration such as 10*time.Second", interval)
		}
		s.Every = interval
		return nil
	})
}

// RetryIf names more errors that mean "not yet", which would otherwise be final. Without [Wait], the
// timeout is ten minutes, and [Find] and [TryLookup] still give nil at once for a miss.
func RetryIf(retry func(error) bool) pulumi.ResourceOption {
	return option.New("read.RetryIf", func(s *option.Settings) error {
		if retry == nil {
			return hold.ErrNilFunc
		}
		s.Waits = true
		s.RetryIf = append(s.RetryIf, retry)
		return nil
	})
}

// AbsentIf names more errors of a [Lookup] or a [TryLookup] that mean "there is none". The library knows the misses of
// AWS, Google, Azure, Cloudflare, Vault and DigitalOcean. It takes no other error for one, however it sounds.
//
// Match as much of the text as you can: "not found" is also said of a login. It does not make a lookup wait.
func AbsentIf(absent func(error) bool) pulumi.ResourceOption {
	return option.New("read.AbsentIf", func(s *option.Settings) error {
		if absent == nil {
			return hold.ErrNilFunc
		}
		if s.Kind != rule.Lookup && s.Kind != rule.TryLookup {
			return errors.New("it is for the errors of a Lookup or a TryLookup: drop the option, or look the object up with one of those")
		}
		s.AbsentIf = append(s.AbsentIf, absent)
		return nil
	})
}

// ChangesWith says that only a change to some property paths of upstream, such as "values.auth", can change the
// object. With no paths, no update of upstream can. A preview then reads behind any other update, where it would defer.
//
// upstream becomes an upstream of the read. The first step of each path must be one of its properties, and * fits any
// later step. A component has none, so it takes no paths, and then nothing that becomes of its members defers the read.
//
// A miss still defers, and so does the creation or replacement of upstream itself. A change that the plan or the rendered chart shows in the object still counts.
func ChangesWith(upstream pulumi.Resource, paths ...string) pulumi.ResourceOption {
	return option.New("read.ChangesWith", func(s *option.Settings) error { return s.Watch(upstream, paths) })
}

// OnlyOnUp defers the read in every preview, so what uses it always shows as changed.
func OnlyOnUp() pulumi.ResourceOption {
	return option.New("read.OnlyOnUp", func(s *option.Settings) error {
		s.OnlyOnUp = true
		return nil
	})
}
