package absence

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/rule"
)

var labels = map[string]rule.Wording{
	"miss": rule.KnownMiss, "doubtful": rule.LikeMiss, "several": rule.Several, "passing": rule.PassingFault, "final": rule.OtherWords,
}

// sorted says what a text means in the place of a collected error's own.
func sorted(e golden.ProviderError, text string) rule.Wording {
	if e.IsOfLookup() {
		return OfLookup("rpc error: code = Unknown desc = invocation of "+e.Token+" returned an error: "+text, e.Given)
	}
	return OfCheck("reading resource '"+e.Given[0]+"': "+text, e.Token, e.Given[0])
}

func TestCollectedErrors(t *testing.T) {
	for _, e := range golden.ProviderErrors(t) {
		assert.Contains(t, labels, e.Label)
		assert.Regexp(t, `^from \S+/\S+ \S`, e.From)
		// A native provider gives the text as it is, and the next two are how the dynamic and the static bridge give it.
		framed := []string{e.Text, e.Text + ": "}
		if e.IsOfLookup() {
			framed = append(framed, "invoking "+e.Token+": 1 error occurred:\n\t* "+e.Text+"\n\n")
		}
		for _, text := range framed {
			assert.Equal(t, labels[e.Label], sorted(e, text), "%s: %s", e.Token, text)
		}
	}
}

func TestEachFamilyHasTenMissesAndTenFaults(t *testing.T) {
	misses, faults := map[string]int{}, map[string]int{}
	for _, e := range golden.ProviderErrors(t) {
		if e.Label == "miss" {
			misses[e.Family]++
		} else {
			faults[e.Family]++
		}
	}
	assert.Len(t, misses, 8)
	for family := range misses {
		assert.GreaterOrEqual(t, min(misses[family], faults[family]), 10, family)
	}
}

func TestEveryShapeHasACollectedMiss(t *testing.T) {
	used := map[*regexp.Regexp]bool{}
	for _, e := range golden.ProviderErrors(t) {
		shapes := familyOf(e.Token).importers
		if e.IsOfLookup() {
			shapes = familyOf(e.Token).lookups
		}
		for _, shape := range shapes {
			used[shape] = used[shape] || question{e.Token, e.Given}.isAnsweredBy(oneLine(e.Text), []*regexp.Regexp{shape})
		}
	}
	for shape, isUsed := range used {
		assert.True(t, isUsed, "%s", shape)
	}
}

func TestAMissIsNoneInAnotherSetting(t *testing.T) {
	for _, e := range golden.ProviderErrors(t) {
		if e.Label != "miss" {
			continue
		}
		for _, text := range []string{
			"configuring the client: " + e.Text,
			"refreshing urn:pulumi:dev::shop::" + e.Token + "::db: 1 error occurred:\n\t* " + e.Text,
			"2 errors occurred:\n\t* " + e.Text + "\n\t* it broke\n",
		} {
			assert.NotEqual(t, rule.KnownMiss, sorted(e, text), text)
		}
		_, rest, _ := strings.Cut(e.Token, ":")
		e.Token = "other:" + rest
		assert.NotEqual(t, rule.KnownMiss, sorted(e, e.Text), e.Text)
	}
}

func TestAMissOfAnotherNameIsNone(t *testing.T) {
	for _, e := range golden.ProviderErrors(t) {
		if e.Family == "vault" || e.Family == "azurerm" {
			e.Given = []string{"", "a", "another"}
			assert.NotEqual(t, rule.KnownMiss, sorted(e, e.Text), e.Text)
		}
	}
}

func TestWhatTheUserGaveDoesNotHideAMiss(t *testing.T) {
	for _, e := range golden.ProviderErrors(t) {
		if e.Label == "miss" && e.IsOfLookup() {
			e.Given = slices.Concat(e.Given, []string{"", "no", "0", "result", "find", "matching", "a", "forbidden", "404"})
			assert.Equal(t, rule.KnownMiss, sorted(e, e.Text), e.Text)
		}
	}
}

func TestTheStaticBridgeSaysWhetherItWasTheImporter(t *testing.T) {
	const token, id, text = "aws:ec2/instance:Instance", "i-1", "reading EC2 Instance (i-1): couldn't find resource"
	assert.Equal(t, rule.KnownMiss, OfCheck("importing i-1: "+text, token, id))
	assert.Equal(t, rule.LikeMiss, OfCheck(text, token, id))
	assert.Equal(t, rule.LikeMiss, OfCheck("importing i-1: reading the account's settings: not found", token, id))
	assert.Equal(t, rule.RefusedID, OfCheck("importing i-1: unexpected format of ID", token, id))
}

func TestErrorsOfAnUnknownProviderGoByTheirWords(t *testing.T) {
	words := []string{"error-404", "app", "my default credentials", "no", "0", "result", "public", "404", "forbidden", "credentials"}
	for want, messages := range map[rule.Wording][]string{
		rule.LikeMiss: {
			"Search returned 0 results, please revise so only one is returned",
			`no secret found at "kv/app"`,
			`No certificate for domain "example.com" found in this Region`,
			"no matching EC2 VPC found",
			"reading SNS Topic (result): empty result",
			"reading SSO Permission Set: not found",
			"reading Route Table Association (rtbassoc-1): couldn't find resource",
			`pq: database "app" does not exist`,
			"googleapi: Error 404: The resource was not found, notFound",
			"NoSuchBucket: it is not there",
			`secret "my default credentials" not found`,
			"reading SSM Parameter (forbidden): couldn't find resource",
			"ParameterNotFound: Parameter credentials not found.",
		},
		rule.PassingFault: {
			"operation error: https response error StatusCode: 503", "429 Too Many Requests",
			`https response error StatusCode: 0, RequestID: , request send failed, Post "http://127.0.0.1:1/": EOF`,
			"rpc error: code = Unavailable desc = the service is restarting",
			"read tcp 10.0.0.1:4000: connection reset by peer",
		},
		rule.OtherWords: {
			"google: could not find default credentials",
			"failed to refresh cached credentials, no EC2 IMDS role found, http response error StatusCode: 404",
			"No valid credential sources found",
			"oauth2: cannot fetch token: 404 Not Found",
			`Get "https://storage.example.com/b": oauth2: "invalid_grant" "reauth related error"`,
			`Get "https://storage.example.com/b": impersonate: status code 403: PERMISSION_DENIED (or it may not exist)`,
			"AccessDeniedException: not authorized to perform kms:DescribeKey, or the resource does not exist in this Region",
			"the SSO session has expired or is invalid: token not found",
			"403 forbidden: the bucket does not exist, or is not yours",
			"dial tcp: lookup api.example.com: no such host",
			`rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:4000: connect: connection refused"`,
			`multiple things are called "error-404"`,
			"multiple things have the name 404",
			"invocation of app:index:getNotFoundPage returned an error: bad argument",
		},
	} {
		for _, message := range messages {
			assert.Equal(t, want, OfLookup(message, words), message)
		}
	}
}

func FuzzOnlyACollectedFamilyHasKnownMisses(f *testing.F) {
	for _, e := range golden.ProviderErrors(f) {
		f.Add(e.Text, e.Given[0])
	}
	f.Fuzz(func(t *testing.T, text, given string) {
		for _, token := range []string{"aws:a:b", "gcp:a:b", "azure:a:b", "cloudflare:a:b", "digitalocean:a:b"} {
			OfCheck("importing "+given+": "+text, token, given)
		}
		assert.NotEqual(t, rule.KnownMiss, OfCheck(text, "other:index:Thing", given))
		assert.NotEqual(t, rule.KnownMiss, OfLookup("invocation of other:index:getThing returned an error: "+text, []string{given}))
	})
}
