// Command strata-broker is strata broker without the rest of strata, which scripts/jobsExec need not build.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/broker"
)

func main() { cli.Main(broker.Command()) }
