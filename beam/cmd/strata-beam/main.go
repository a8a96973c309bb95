// Command strata-beam runs pass1, pass2, sample, stats and sketch on an Apache Beam runner.
package main

import (
	"os"

	sdk "github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/strata/beam"
	"example.com/strata/internal/cli"
)

func main() {
	rest, err := beam.TakeOptions(os.Args[1:])
	if err != nil {
		os.Exit(cli.WrongUsage) // the flag package has said why
	}
	sdk.Init() // in a worker, this never returns
	os.Args = append(os.Args[:1], rest...)
	cli.Main(beam.Command())
}
