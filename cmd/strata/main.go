// Command strata samples files, plans and evaluates samples, builds sketches, prints topics and runs a broker.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/strata"
)

func main() { cli.Main(strata.Command()) }
