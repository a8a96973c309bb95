// Package cli holds what all commands share: how they start and end, and their common flags.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"example.com/strata/internal/output"
)

// Version is set when a release is linked. Otherwise the module's version stands in.
var Version string

// Exit statuses.
const (
	Done       = 0
	Failed     = 1
	WrongUsage = 2
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that ends the command with the status [WrongUsage].
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command as the process, and exits.
func Main(command *cli.Command) {
	// With SIGPIPE ignored, a closed pipe is an error like any other, and temporary files are removed.
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		<-signals
		cancel(errors.New("interrupted"))
		// A read from a terminal or a pipe cannot be cancelled.
		select {
		case <-signals:
		case <-time.After(3 * time.Second):
		}
		output.RemoveTemporaries()
		os.Exit(Failed)
	}()
	paceCollector()
	limitProcessors = func(count int) { runtime.GOMAXPROCS(min(count, runtime.GOMAXPROCS(0))) }
	os.Exit(Run(ctx, command, os.Args[1:], os.Stdout, os.Stderr))
}

// limitProcessors does nothing unless the command has the process to itself.
var limitProcessors = func(int) {}

// Run runs a command and returns its exit status.
func Run(ctx context.Context, command *cli.Command, args []string, stdout, stderr io.Writer) int {
	name := command.Name
	onUsageError := func(_ *cli.Context, err error, _ bool) error { return usageError{err} }
	app := &cli.App{
		Name: name, HelpName: name, Usage: command.Usage, UsageText: command.UsageText, Description: command.Description,
		Commands: command.Subcommands, Writer: stdout, ErrWriter: stderr, OnUsageError: onUsageError,
		Flags: append(slices.Clone(command.Flags),
			&cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true},
			&cli.StringFlag{Name: "completion", Usage: "print the completion script for `SHELL`: bash, zsh or fish"}),
		DisableSliceFlagSeparator: true, HideHelpCommand: len(command.Subcommands) == 0,
		ExitErrHandler: func(*cli.Context, error) {},
		Action:         rootAction(command),
	}
	flags, rest := app.Flags, args
	for _, sub := range command.Subcommands {
		sub.OnUsageError, sub.HideHelpCommand = onUsageError, true
		if len(args) > 0 && sub.HasName(args[0]) {
			name, flags, rest = name+" "+sub.Name, sub.Flags, args[1:]
		}
	}
	if len(rest) < len(args) || len(command.Subcommands) == 0 {
		args = append(slices.Clone(args[:len(args)-len(rest)]), flagsFirst(flags, rest)...)
	}
	err := app.RunContext(ctx, append([]string{command.Name}, args...))
	if err == nil || errors.Is(err, syscall.EPIPE) && errors.As(err, new(*os.PathError)) {
		return Done
	}
	fmt.Fprintf(stderr, "%s: %s\n", name, explain(err))
	if errors.As(err, new(usageError)) || errors.As(err, new(cli.ExitCoder)) {
		fmt.Fprintf(stderr, "For the flags and examples, run: %s -help\n", name)
		return WrongUsage
	}
	return Failed
}

func rootAction(command *cli.Command) cli.ActionFunc {
	return func(c *cli.Context) error {
		switch {
		case c.Bool("version"):
			version := "(devel)"
			if info, ok := debug.ReadBuildInfo(); ok {
				version = cmp.Or(info.Main.Version, version)
			}
			_, err := fmt.Fprintln(c.App.Writer, command.Name, cmp.Or(Version, version))
			return err
		case c.IsSet("completion"):
			return printCompletion(c)
		case command.Action != nil:
			return command.Action(c)
		}
		var names []string
		for _, sub := range command.Subcommands {
			names = append(names, sub.Name)
		}
		if c.NArg() > 0 {
			return Usagef("unknown command %q; the commands are %s", c.Args().First(), strings.Join(names, ", "))
		}
		return Usagef("give a command: %s", strings.Join(names, ", "))
	}
}

// flagsFirst lets plain arguments stand before or between flags.
func flagsFirst(flags []cli.Flag, args []string) []string {
	takesValue := func(arg string) bool {
		return slices.ContainsFunc(flags, func(flag cli.Flag) bool {
			_, isBool := flag.(*cli.BoolFlag)
			return !isBool && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-"))
		})
	}
	var named, plain []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			plain, i = append(plain, args[i+1:]...), len(args)
		case len(arg) < 2 || arg[0] != '-' || strings.HasPrefix(arg, "-- "):
			plain = append(plain, arg)
		case slices.Contains([]string{"h", "help"}, strings.TrimLeft(arg, "-")):
			return []string{arg}
		case !takesValue(arg):
			named = append(named, arg)
		case i+1 == len(args):
			return append(named, arg) // for the parser to refuse
		default:
			named, i = append(named, arg, args[i+1]), i+1
		}
	}
	return append(append(named, "--"), plain...)
}
