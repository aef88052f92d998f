package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/sharing"
)

func newModel() *cobra.Command {
	cmd := group("model", "Ask what a causal diagram implies", newModelExplain(), newModelSeparated(), newModelAdjust(), newModelImitable(), &cobra.Command{
		Use:   "default",
		Short: "Print the description that holds where a config names none",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), sharing.DefaultText)
			return err
		},
	})
	cmd.PersistentPreRun = interruptible
	return cmd
}

// question makes a command that reads a diagram, and answers in words or in JSON.
func question(cmd *cobra.Command, answer func(*causal.Diagram) (words string, fields map[string]any, err error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.Args = operands(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		diagram, err := config.LoadDiagram(args[0])
		if err != nil {
			return err
		}
		words, fields, err := answer(diagram)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), fields)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), words)
		return err
	}
	return cmd
}

// variables adds a flag that lists some, with commas between them.
func variables(cmd *cobra.Command, flag, usage string, required bool) func() []string {
	list := cmd.Flags().StringSlice(flag, nil, usage)
	if required {
		_ = cmd.MarkFlagRequired(flag) // it exists
	}
	return func() (names []string) {
		for _, name := range *list {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
		if required && names == nil {
			return []string{""} // which no diagram has
		}
		return names
	}
}

func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "nothing") }

func newModelSeparated() *cobra.Command {
	cmd := &cobra.Command{Use: "separated FILE --x A,B --y C [--given D,E]", Short: "Tell whether variables are d-separated"}
	x, y := variables(cmd, "x", "some `variables`", true), variables(cmd, "y", "other `variables`", true)
	given := variables(cmd, "given", "the `variables` that are held fixed", false)
	return question(cmd, func(d *causal.Diagram) (string, map[string]any, error) {
		path, err := d.OpenPath(x(), y(), given())
		if path != "" {
			return "not separated: " + path + " is open", map[string]any{"separated": false}, err
		}
		return "separated", map[string]any{"separated": true}, err
	})
}

func newModelAdjust() *cobra.Command {
	cmd := &cobra.Command{Use: "adjust FILE --x A --y B", Short: "List the minimal sets to adjust for, to find the effect of one variable on another"}
	x, y := variables(cmd, "x", "the `cause`", true), variables(cmd, "y", "the `effect`", true)
	data := cmd.Flags().String("data", "", "a `table` with a column for each variable, and perhaps a count; adds the adjusted mean of y for each value of x")
	return question(cmd, func(d *causal.Diagram) (string, map[string]any, error) {
		sets, err := d.AdjustmentSets(x(), y())
		if err != nil {
			return "", nil, err
		}
		lines, fields := []string{}, map[string]any{"sets": sets}
		for _, set := range sets {
			lines = append(lines, "adjust for "+listed(set))
		}
		if len(sets) == 0 {
			return "no set of observed variables will do", fields, nil
		}
		if *data != "" {
			set, means, err := adjustTable(*data, x(), y(), sets)
			if err != nil {
				return "", nil, err
			}
			fields["adjusted_for"], fields["means"] = set, means
			for _, value := range slices.Sorted(maps.Keys(means)) {
				lines = append(lines, fmt.Sprintf("with %s set to %q, the mean of %s is %.4g (adjusted for %s)", listed(x()), value, y()[0], means[value], listed(set)))
			}
		}
		return strings.Join(lines, "\n"), fields, nil
	})
}

func newModelImitable() *cobra.Command {
	cmd := &cobra.Command{Use: "imitable FILE --actions X1,X2 --reward Y --order A,X1,...", Short: "Find what an imitator may look at for each decision"}
	actions, order := variables(cmd, "actions", "the `decisions`", true), variables(cmd, "order", "all observed `variables`, in order of time", true)
	reward := cmd.Flags().String("reward", "", "the `variable` that the imitator should do as well on")
	_ = cmd.MarkFlagRequired("reward")
	return question(cmd, func(d *causal.Diagram) (string, map[string]any, error) {
		m, err := d.Imitation(actions(), *reward, order())
		if err != nil {
			return "", nil, err
		}
		inputs, err := m.Inputs()
		if err != nil {
			return err.Error(), map[string]any{"imitable": false, "sets": causal.Inputs{}}, nil //nolint:nilerr // either verdict is an answer
		}
		lines := []string{"imitable"}
		for _, action := range actions() {
			lines = append(lines, fmt.Sprintf("%s may depend on %s", action, listed(inputs[action])))
		}
		return strings.Join(lines, "\n"), map[string]any{"imitable": true, "sets": inputs}, nil
	})
}
