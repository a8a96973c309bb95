// Command pass2 draws the sample from the messages that pass1 read.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/commands"
)

func main() { cli.Main(commands.Pass2()) }
