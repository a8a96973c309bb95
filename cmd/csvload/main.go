// Command csvload publishes the rows of files to a Kafka topic.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/commands"
)

func main() { cli.Main(commands.CSVLoad()) }
