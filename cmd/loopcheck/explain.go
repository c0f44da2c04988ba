package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/loopcheck/loopcheck/docs/rules"
)

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Print a rule's manual, or list the rules",
		Example:   "  loopcheck explain deadlock",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: rules.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listRules(cmd.OutOrStdout())
			}
			page, ok := rules.Page(strings.ToLower(args[0]))
			if !ok {
				return fmt.Errorf("unknown rule %q: choose from %s", args[0], strings.Join(rules.Names(), ", "))
			}
			_, err := io.WriteString(cmd.OutOrStdout(), page)
			return err
		},
	}
}

func listRules(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range rules.Names() {
		page, _ := rules.Page(name)
		fmt.Fprintf(table, "%s\t%s\n", name, rules.Summary(page))
	}
	return table.Flush()
}
