// Command csvload publishes the rows of files to a Kafka topic.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/csvload"
)

func main() { cli.Main(csvload.Command()) }
