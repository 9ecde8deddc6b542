package option

import (
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/rule"
)

func timeout(d time.Duration) pulumi.ResourceOption {
	return New("test.Timeout", func(s *Settings) error {
		s.Timeout = d
		return nil
	})
}

func TestOursAreTakenOutOfAnyCompositeAndTheRestIsKept(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		parent, named := mocks.New(ctx, "parent", nil), mocks.New(ctx, "named", nil)
		parsed, err := Parse([]pulumi.ResourceOption{timeout(time.Second), pulumi.Version("1.2.3"), pulumi.Composite(
			pulumi.Parent(parent), pulumi.Composite(timeout(time.Hour), pulumi.DependsOn([]pulumi.Resource{named})),
			pulumi.AdditionalSecretOutputs([]string{"value"}), pulumi.DependsOnInputs(pulumi.NewResourceArray(named)),
		)})
		require.NoError(t, err)
		settings, err := parsed.Settings(rule.Get, "test:index:Resource")
		require.NoError(t, err)
		assert.Equal(t, time.Hour, settings.Timeout, "the last one counts")
		assert.Equal(t, []string{"named"}, mocks.Names(parsed.All.DependsOn))
		assert.Len(t, parsed.DependsOnInputs, 1)

		stock, err := pulumi.NewResourceOptions(parsed.Stock...)
		require.NoError(t, err)
		assert.Same(t, parent, stock.Parent)
		assert.Equal(t, "1.2.3", stock.Version)
		assert.Equal(t, []string{"value"}, stock.AdditionalSecretOutputs)
		assert.Zero(t, len(stock.DependsOn)+len(stock.DependsOnInputs))
	}))
}

func TestOneThatReachesAStockConstructorFailsTheRun(t *testing.T) {
	err := mocks.Run(func(ctx *pulumi.Context) { mocks.New(ctx, "r", nil, timeout(time.Second)) })
	require.ErrorContains(t, err, "test.Timeout was given to a constructor or getter that cannot honour it")
}

func TestAnErrorNamesItsOption(t *testing.T) {
	parsed, err := Parse([]pulumi.ResourceOption{New("test.Broken", func(*Settings) error { return errors.New("it is broken") })})
	require.NoError(t, err)
	_, err = parsed.Settings(rule.Get, "")
	require.EqualError(t, err, "test.Broken: it is broken")
}

func TestANilProviderIsAnErrorAndNoPanic(t *testing.T) {
	parsed, err := Parse([]pulumi.ResourceOption{pulumi.Provider((*struct{ pulumi.ProviderResourceState })(nil))})
	require.ErrorContains(t, err, "nil resource or provider")
	assert.NotNil(t, parsed.All)
}

func TestASelectorHasNoValueOfItsOwn(t *testing.T) {
	err := mocks.Run(func(ctx *pulumi.Context) {
		mocks.New(ctx, "r", pulumi.Map{"value": NewSelector("test.Matching", nil, nil)})
	})
	require.ErrorContains(t, err, "test.Matching has no value of its own")
}
