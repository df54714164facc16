package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causyne/causyne/host/internal/engine"
	"github.com/causyne/causyne/host/internal/headless"
)

func (a *app) plansCommand() *cobra.Command {
	return a.relay(&cobra.Command{
		Use:       "plans [list | import FILE | forget ID... | forget all]",
		Short:     "Show, import and forget the plans learnt from finished tasks",
		Example:   "  causyne plans\n  causyne plans import samples.json\n  causyne plans forget 3",
		ValidArgs: []string{"list", "import", "forget"},
	})
}

func (a *app) memoryCommand() *cobra.Command {
	command := a.relay(&cobra.Command{
		Use:       "memory [list | add [--global] [--always] TEXT | edit ID TEXT | forget ID...]",
		Short:     "List, add, edit and forget remembered facts",
		Example:   "  causyne memory add \"the tests need Postgres on port 5433\"\n  causyne memory add --global --always \"answer briefly\"\n  causyne memory forget w1",
		ValidArgs: []string{"list", "add", "edit", "forget"},
	})
	command.Flags().SetInterspersed(false) // the plugin reads its own flags
	return command
}

// relay makes a command run the slash command of the bundled plugin that has its name.
func (a *app) relay(command *cobra.Command) *cobra.Command {
	command.Run = func(command *cobra.Command, words []string) { a.fail(a.runRelayed(command, slices.Clone(words))) }
	return command
}

func (a *app) runRelayed(command *cobra.Command, words []string) error {
	var f jailFlags
	if len(words) == 2 && words[0] == "import" { // the plugin's jail must see the file
		if err := addPaths(&f.allowRead, "import", words[1:]); err != nil {
			return engine.Usage(err)
		}
		words[1] = f.allowRead[0]
	}
	places, settings, err := f.load(a.dir)
	if err != nil {
		return err
	}
	site, err := engine.Open(places, settings, a.manifests)
	if err != nil {
		return err
	}
	result, err := site.RunCommand(command.Context(), command.Name(), command.Name(), words)
	if err == nil {
		_, err = fmt.Fprintln(command.OutOrStdout(), headless.Printable(result.Text))
	}
	return errors.Join(err, site.Close())
}
