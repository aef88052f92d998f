package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newManual makes the man page from the commands' own help, so that the two cannot differ.
func newManual() *cobra.Command {
	return &cobra.Command{
		Use: "manual", Hidden: true, Args: operands(0, 0),
		Run: func(cmd *cobra.Command, _ []string) {
			out, root := cmd.OutOrStdout(), cmd.Root()
			fmt.Fprintf(out, ".TH ROADFORCE 1 \"\" \"roadforce %s\"\n.SH NAME\nroadforce \\- %s\n", roff(root.Version), roff(root.Short))
			fmt.Fprintf(out, ".SH SYNOPSIS\n.B roadforce\n.I command\n.RI [ flags ]\n.SH DESCRIPTION\n%s\n.SH COMMANDS\n", roff(root.Long))
			manualEntries(out, root)
			fmt.Fprint(out, `.SH FILES
.TP
.I /etc/roadforce/roadforce.toml
The config of roadforce.service.
.TP
.I /var/lib/roadforce
Its map and its recordings.
.TP
.I /run/roadforce/health.json
Its guard and its faults, while it runs.
.TP
.I /usr/share/doc/roadforce
The manual, and example configs.
`)
		},
	}
}

func manualEntries(out io.Writer, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		switch {
		case !cmd.IsAvailableCommand() || cmd.Name() == "completion":
		case cmd.HasSubCommands():
			manualEntries(out, cmd)
		default:
			fmt.Fprintf(out, ".SS %s\n%s\n", roff(strings.TrimSuffix(cmd.UseLine(), " [flags]")), roff(cmd.Long))
			cmd.Flags().VisitAll(func(f *pflag.Flag) {
				value, usage := pflag.UnquoteUsage(f)
				fmt.Fprintf(out, ".TP\n\\fB%s\\fP \\fI%s\\fP\n%s\n", roff("--"+f.Name), roff(value), roff(usage))
			})
		}
	}
}

// roff keeps text from being read as requests.
var roff = strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n\n", "\n.PP\n", "\n.", "\n\\&.", "\n'", "\n\\&'").Replace
