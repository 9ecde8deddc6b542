package reader

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
)

const offlineVariable = "READAFTER_OFFLINE"

// isOffline reads the variable, which means nothing under mocks and is an error in an up.
func isOffline(ctx *pulumi.Context, w world) (bool, error) {
	text := strings.TrimSpace(os.Getenv(offlineVariable))
	if text == "" || !w.real() {
		return false, nil
	}
	switch offline, err := strconv.ParseBool(text); {
	case err != nil:
		return false, fmt.Errorf("%s is %s: set it to 1, or unset it", offlineVariable, redact.Quote(text))
	case offline && !ctx.DryRun():
		return false, errors.New(offlineVariable + " is set, and only a preview can do without its reads: unset it")
	default:
		return offline, nil
	}
}
