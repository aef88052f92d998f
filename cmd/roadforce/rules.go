package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/mechanisms/rules"
)

func newRules() *cobra.Command {
	cmd := group("rules", "Learn readable rules from a table of episodes, and decide by them", newRulesLearn(), newRulesDecide(), newRulesShow())
	cmd.PersistentPreRun = interruptible
	return cmd
}

func newRulesLearn() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn TABLE --out RULES",
		Short: "Learn which action is best in which situation",
		Long: `Learn from a CSV with a row for each episode. The column action says what was done, and reward how well
that went; higher is better. Every other column is context, of numbers or of words.`,
		Args: operands(1, 1),
	}
	out := cmd.Flags().StringP("out", "o", "", "the `file` to write the rules to")
	seed := cmd.Flags().Uint64("seed", 1, "the `number` that the random draws start from")
	_ = cmd.MarkFlagRequired("out") // it exists
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := rulesTarget(*out, args[0])
		if err != nil {
			return err
		}
		history, columns, err := readEpisodes(args[0], cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		file := rulesFile{Format: rulesFormat, Columns: columns}
		if err := file.learn(history, *seed); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if err := file.save(target); err != nil {
			return fmt.Errorf("--out %s: %w", *out, err)
		}
		cmd.PrintErrf("%s: episodes %d, classifiers %d, rules %d\n", *out, history.Len(), file.Population.Len(), len(file.Rules))
		return nil
	}
	return cmd
}

func (f *rulesFile) learn(history *rules.History, seed uint64) (err error) {
	const steps, training = 1000, 0.1 // the share of the bar
	bar := newProgress("learning", steps)
	defer bar.clear()
	stage := func(from, to float64) func(float64) error {
		return func(done float64) error { bar.reach(from + (to-from)*done); return nil }
	}
	if err := f.Population.Train(history, rand.New(rand.NewPCG(seed, 0)).Float64, stage(0, training)); err != nil {
		return err
	}
	f.Rules, err = f.Population.Compact(history, stage(training, 1))
	return err
}

func newRulesDecide() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide RULES TABLE",
		Short: "Print the best action for each row of context",
		Args:  operands(2, 2),
	}
	explain := cmd.Flags().Bool("explain", false, "follow each action with its rule, evidence and error")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := loadRules(args[0])
		if err != nil {
			return err
		}
		answers := map[*rules.Rule]string{}
		for i, rule := range file.Rules {
			if answers[&file.Rules[i]] = printable(rule.Action); *explain {
				answers[&file.Rules[i]] = rule.String()
			}
		}
		// Nothing is printed until all is read, so that a part of the answers cannot pass for the whole.
		var lines []string
		err = readSituations(args[1], file, cmd.ErrOrStderr(), func(s rules.Situation) { lines = append(lines, answers[file.Rules.Decide(s)]) })
		if err != nil {
			return err
		}
		return printEach(cmd.OutOrStdout(), lines)
	}
	return cmd
}

func newRulesShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show {RULES | --config FILE}",
		Short: "Print the rules, with their evidence; the first that matches decides",
		Long:  "Print the rules in a file from 'rules learn', or those on when a vehicle takes care on its route.",
		Args:  operands(0, 1),
	}
	load := configFlag(cmd)
	cmd.Flag("config").Usage = "the TOML `file` of a vehicle"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if (len(args) == 1) == cmd.Flag("config").Changed {
			return errors.New("give either a file of rules or --config FILE")
		} else if len(args) == 0 {
			return showCare(cmd, load)
		}
		file, err := loadRules(args[0])
		if err != nil {
			return err
		}
		return printEach(cmd.OutOrStdout(), file.Rules)
	}
	return cmd
}

func showCare(cmd *cobra.Command, load func() (*config.Config, error)) error {
	cfg, err := load()
	if err != nil {
		return err
	}
	route, err := cfg.Route()
	if err != nil {
		return err
	}
	return readMap(cmd, cfg, func(m *reading) error {
		book, err := m.book(cmd, route)
		switch {
		case err != nil:
			return err
		case book == nil:
			return fmt.Errorf("%s: a vehicle has rules only with a route that has speeds, and [care] not off", cfg.Path)
		case len(book.Rules) == 0:
			cmd.PrintErrf("there are no rules: no vehicle has slid on the route, in %d passes of its stretches\n", len(book.Passages))
		}
		return printEach(cmd.OutOrStdout(), book.Rules)
	})
}

func printEach[T any](out io.Writer, lines []T) error {
	buffered := bufio.NewWriter(out)
	for _, line := range lines {
		fmt.Fprintln(buffered, line)
	}
	return buffered.Flush()
}
