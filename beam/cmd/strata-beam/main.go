// Command strata-beam runs pass1, pass2, sample, stats and sketch on an Apache Beam runner.
package main

import (
	"flag"
	"os"
	"time"

	sdk "github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/strata/beam"
	"example.com/strata/internal/cli"
)

func main() {
	rest, err := beam.TakeOptions(os.Args[1:])
	if err != nil {
		os.Exit(cli.WrongUsage) // the flag package has said why
	}
	if flag.Lookup("worker").Value.String() == "true" {
		go endWithParent()
	}
	sdk.Init() // in a worker, this never returns
	os.Args = append(os.Args[:1], rest...)
	cli.Main(beam.Command())
}

// endWithParent keeps workers from piling up: after a job, Flink ends only the loader that started one.
func endWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(cli.Failed)
}
