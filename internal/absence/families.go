package absence

import (
	"regexp"
	"strings"
	"sync"
)

// family has the shapes in which a provider reports that the object which it was asked for does not exist.
// Each is backed by a line in testdata/errors, which credits its source.
type family struct{ lookups, importers []*regexp.Regexp }

// familyOf returns the family of a token, which has no shapes if none were collected.
// A Terraform provider has one package name in Pulumi's registry, and may have another when it is bridged at run time.
func familyOf(token string) family {
	switch pkg, _, _ := strings.Cut(token, ":"); pkg {
	case "aws":
		return aws()
	case "aws-native":
		return awsNative()
	case "gcp", "google", "google-beta":
		return google()
	case "azure", "azurerm":
		return azureRM()
	case "azure-native":
		return azureNative()
	case "cloudflare":
		return cloudflare()
	case "vault":
		return vault()
	case "digitalocean":
		return digitalOcean()
	}
	return family{}
}

const (
	// awsNothing is what the provider's finders say once the service has answered that there is none.
	awsNothing = `(couldn't find resource|empty result)`
	// awsAnswer comes before the code that a service has answered with.
	awsAnswer = `operation error [\w ]+: Get\w+, https response error StatusCode: 40[04], RequestID: [^,]*, `
)

var aws = sync.OnceValue(func() family {
	return family{
		lookups: shapes(
			`(reading|listing) {kind} \({name}\)( latest version| URL| verification| Policy)?: `+awsNothing,
			`reading ([\w -]* (?P<own>\w+)|S3 Bucket \([^()]+\) Object \({name}\)): `+awsNothing,
			`reading ELBv2 Load Balancers: `+awsNothing,
			`no matching {kind} found`,
			`no {kind} (matched(; change the search criteria and try again)?|found matching input criteria|matching domain \({name}\))`,
			`(?i:your )?query returned no results(\. Please change your search criteria and try again\.?)?`,
			`Search (returned 0 results, please revise so only one is returned|for AWS {kind} returned no results)`,
			`{kind} not found for name: {name}`,
			`getting {own}: `+awsAnswer+`NoSuchEntity: .*`,
			`reading SSM Document \({name}\) content: `+awsAnswer+`InvalidDocument: .*`,
		),
		importers: shapes(
			// A read says what it was reading. Only an importer passes on a finder's error as it is.
			awsNothing,
			`fetching IAM Access Key \({name}\) username via GetAccessKeyLastUsed: `+awsAnswer+`(api error )?NoSuchEntity: .*`,
		),
	}
})

var awsNative = sync.OnceValue(func() family {
	return family{lookups: shapes(
		`resource not found`,
		awsAnswer+`ParameterNotFound(:.*)?`,
		`unknown export '{name}'`,
	)}
})

// googlePath is the name of a resource, or its URL. It ends in a collection and a name.
const googlePath = `(\S+/)?(?P<kind>\w+)/(?P<name>[^/\s]+)`

// googleAnswer is a 404 with the API's own error in it. One that comes from a proxy is worded otherwise.
const googleAnswer = `[Ee]rror retrieving [\w ]+: googleapi: Error 404: `

var google = sync.OnceValue(func() family {
	return family{lookups: shapes(
		`(Role )?`+googlePath+` not found!?`,
		googleAnswer+`The resource '`+googlePath+`' was not found, notFound`,
		googleAnswer+`Secret \[`+googlePath+`\] not found or has no versions\.`,
		googleAnswer+`No such object: {name}, notFound`,
		`{own} not found: {name}`,
		`{own} with short_name {name} not found under parent \S+`,
		`No {own} found using filter: (?P<name>.+)`,
		`No backups found for SQL Database Instance {name}`,
		`Requested {own} was not found\.`,
	)}
})

var azureRM = sync.OnceValue(func() family {
	return family{lookups: shapes(
		// An ID prints as its kind and its parts, of which the last is the object's name. A few lookups quote all that.
		`"?{kind} \((?:[\w ]+: \\?"[^"]*"(?: |\\n))*[\w ]+: \\?"(?P<name>[^"\\]+)\\?"\)"? was not found`,
		`KeyVault Secret "{name}" \(KeyVault URI "\S+"\) does not exist`,
		`(key|a Certificate named) "{name}" was not found in Key Vault at URI "\S+"`,
		`could not find DNS zone with name: "{name}"`,
		`loading Role Definition List: could not find role '{name}'`,
	)}
})

var azureNative = sync.OnceValue(func() family {
	return family{lookups: shapes(
		`(request failed \S+: )?(autorest/azure: Service returned an error\. )?Status=404 Code="(Resource|{own})?NotFound" .*`,
	)}
})

var cloudflare = sync.OnceValue(func() family {
	// The API also answers 404 for a path that it cannot route, so the message must say that something does not exist.
	notFound := `failed to make http request: GET "https://[^"]+/(?P<name>[^/"?]+)(\?[^"]*)?": 404 Not Found ` +
		`\{.*"errors": ?\[ ?\{ ?"code": ?\d+, ?"message": ?"(?i:(the |this )?(specified )?(?P<kind>[\w. ]*?)[ _]?(not[ _]found|does not exist))[^"]*" ?\} ?\].*\}`
	return family{lookups: shapes(`failed to find exactly one result: 0 found`, notFound), importers: shapes(notFound)}
})

var vault = sync.OnceValue(func() family {
	return family{lookups: shapes(
		`no (secrets?|role|client|issuer|key) found at (path |credsPath )?"{name}"`,
		`role not found at "{name}"`,
		`no Identity (Entity|Group) found '{name}'`,
		`no metadata found for cert {name}`,
		`{own} "{name}" not found`,
	)}
})

// digitalOceanAnswer is a 404 that has a request ID, and so comes from the API.
const digitalOceanAnswer = `GET https://\S+/(?P<name>[^/\s]+): 404 \(request "[^"]+"\) [\w .]+`

var digitalOcean = sync.OnceValue(func() family {
	return family{
		lookups: shapes(
			`[Nn]o {kind} found with (name|tag):? '?{name}'?`,
			`Unable to find ({kind} with name: {name}|any {own})`,
			`{own}( \({name}\))? not found(: `+digitalOceanAnswer+`)?`,
			`{own} does not exist: {name}`,
		),
		importers: shapes(
			`Error importing {own}: `+digitalOceanAnswer,
			`Did not find the cluster owning the node pool {name}`,
			`NFS share {name} not found in region \w+\. Please verify the ID is correct`,
		),
	}
})
