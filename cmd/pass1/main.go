// Command pass1 computes each stratum's statistics from a Kafka topic.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/commands"
)

func main() { cli.Main(commands.Pass1()) }
