package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/readafter/readafter/internal/absence"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// selfQuestion is a function in which a provider says who it is.
type selfQuestion struct {
	function string
	// fields has the fields of the result that may hold each part of the place, by that part's name in messages.
	fields map[string][]string
}

var (
	awsAccount  = map[string][]string{"account": {"accountId"}}
	awsRegion   = map[string][]string{"region": {"region", "name"}}
	googlePlace = map[string][]string{"project": {"project"}, "region": {"region"}}
	// An ID on Azure does not depend on a region.
	azurePlace = map[string][]string{"subscription": {"subscriptionId"}}
)

// selfQuestions has those of the large clouds, by package. Terraform's providers have their own names when they are bridged at run time.
var selfQuestions = map[string][]selfQuestion{
	"aws":           {{"aws:index/getCallerIdentity:getCallerIdentity", awsAccount}, {"aws:index/getRegion:getRegion", awsRegion}},
	"aws-native":    {{"aws-native:index:getAccountId", awsAccount}, {"aws-native:index:getRegion", awsRegion}},
	"gcp":           {{"gcp:organizations/getClientConfig:getClientConfig", googlePlace}},
	"google":        {{"google:index/getClientConfig:getClientConfig", googlePlace}},
	"google-native": {{"google-native:authorization:getClientConfig", googlePlace}},
	"azure":         {{"azure:core/getClientConfig:getClientConfig", azurePlace}},
	"azurerm":       {{"azurerm:index/getClientConfig:getClientConfig", azurePlace}},
	"azure-native":  {{"azure-native:authorization:getClientConfig", azurePlace}},
	"azuread":       {{"azuread:index/getClientConfig:getClientConfig", map[string][]string{"tenant": {"tenantId"}}}},
}

// account is what one provider has said of itself. Whoever holds the place in turn owns identity.
type account struct {
	turn     chan struct{}
	identity map[string]string
}

// accountOf asks a provider who it is, until it has answered once. The result is nil for a provider that cannot be asked.
func (x *Session) accountOf(ctx context.Context, p engine.Provider) (map[string]string, error) {
	questions := selfQuestions[p.Key.Package]
	if questions == nil || avoidsSTS(p) {
		return nil, nil
	}
	a, _ := x.accounts.Get(p.Key, func() (*account, error) { return &account{turn: make(chan struct{}, 1)}, nil })
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var err error
	if a.identity == nil {
		a.identity, err = x.askSelf(ctx, p, questions)
	}
	return maps.Clone(a.identity), err
}

// avoidsSTS reports whether an AWS provider is set up for another service, so that the question would go to AWS against the user's wish.
func avoidsSTS(p engine.Provider) bool {
	endpoints := p.Config.Get("endpoints")
	return p.Config.Get("skipRequestingAccountId") == "true" && endpoints != "" && !strings.Contains(endpoints, `"sts"`)
}

func (x *Session) askSelf(ctx context.Context, p engine.Provider, questions []selfQuestion) (map[string]string, error) {
	identity := map[string]string{}
	for _, q := range questions {
		result, err := x.engine.AskFunction(ctx, p, q.function)
		switch {
		case err != nil && absence.OfLookup(err.Error(), nil) == rule.PassingFault:
			return nil, wait.Unsuref("%v", err)
		case err != nil:
			return nil, err
		case len(result) == 0:
			return nil, fmt.Errorf("%s: %w", q.function, errNoResult)
		}
		answer := value.Reveal(result)
		for part, fields := range q.fields {
			for _, field := range fields {
				text, _ := answer[field].(string)
				identity[part] = cmp.Or(identity[part], text)
			}
		}
	}
	return identity, nil
}

var errNoResult = errors.New("the result is empty")
