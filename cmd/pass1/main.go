// Command pass1 computes each stratum's statistics from a Kafka topic.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/pass1"
)

func main() { cli.Main(pass1.Command()) }
