package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

// printCompletion prints a script that knows every flag and command, and leaves the rest to
// the shell's completion of file names.
func printCompletion(c *cli.Context) error {
	words := func(flags []cli.Flag, commands []*cli.Command) string {
		var list []string
		for _, command := range commands {
			list = append(list, command.Name)
		}
		for _, flag := range flags {
			list = append(list, "-"+flag.Names()[0])
		}
		return strings.Join(list, " ")
	}
	var script strings.Builder
	switch shell := c.String("completion"); shell {
	case "fish":
		fish, err := c.App.ToFishCompletion()
		if err != nil {
			return err
		}
		script.WriteString(fish)
	case "bash", "zsh":
		if shell == "zsh" {
			script.WriteString("autoload -U +X compinit bashcompinit && compinit && bashcompinit\n")
		}
		function := "_" + strings.ReplaceAll(c.App.Name, "-", "_")
		fmt.Fprintf(&script, "%s() {\n  local words word=${COMP_WORDS[COMP_CWORD]}\n  case ${COMP_WORDS[1]} in\n", function)
		for _, command := range c.App.Commands {
			fmt.Fprintf(&script, "    %s) words='%s' ;;\n", command.Name, words(command.Flags, nil))
		}
		fmt.Fprintf(&script, "    *) words='%s' ;;\n  esac\n", words(c.App.Flags, c.App.Commands))
		fmt.Fprintf(&script, "  if [[ $word == -* || $COMP_CWORD == 1 ]]; then COMPREPLY=($(compgen -W \"$words\" -- \"$word\")); fi\n}\n")
		fmt.Fprintf(&script, "complete -o default -F %s %s\n", function, c.App.Name)
	default:
		return Usagef("-completion takes bash, zsh or fish, not %q", shell)
	}
	_, err := io.WriteString(c.App.Writer, script.String())
	return err
}
