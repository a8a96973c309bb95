// Command pass2 draws the sample from the messages that pass1 read.
package main

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/pass2"
)

func main() { cli.Main(pass2.Command()) }
