package cluster

import "github.com/readafter/readafter/internal/e2e/life"

// lifeFaults are the cells of the life table that are known to fail. The change that mends one removes it.
var lifeFaults []life.Fault
