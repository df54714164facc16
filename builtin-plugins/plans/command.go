package plans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/causyne/causyne/sdk"
)

func runCommand(_ context.Context, request sdk.CommandRequest) (result sdk.CommandResult, err error) {
	err = update(request.StateDir, func(c *cache) (err error) {
		switch words := request.Arguments; {
		case len(words) == 0, len(words) == 1 && words[0] == "list":
			result.Text = c.list()
		case words[0] == "import" && len(words) == 2:
			result.Text, err = c.importFile(words[1])
		case words[0] == "forget" && len(words) > 1:
			result.Text, err = c.forget(words[1:])
		default:
			err = errors.New("use: plans [list] | import FILE | forget ID... | forget all")
		}
		return err
	})
	return result, err
}

func (c *cache) list() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if len(c.plans) == 0 {
		fmt.Fprintln(table, "No plans yet. They are learnt from finished tasks of several steps.")
	} else {
		fmt.Fprintln(table, "ID\tSHAPE\tLEARNT\tHINTS\tWINS\tSTEPS")
	}
	for _, p := range slices.SortedFunc(slices.Values(c.plans), func(a, b *plan) int { return cmp.Compare(a.ID, b.ID) }) {
		fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%d\t%s\n", p.ID, p.Shape, time.UnixMilli(p.UpdatedAt).Format(time.DateOnly), p.Uses, p.Wins, strings.Join(p.Steps, ", "))
	}
	_ = table.Flush() // to memory
	if c.ignored > 0 {
		fmt.Fprintf(&text, "Malformed entries that were ignored: %d.\n", c.ignored)
	}
	return text.String() + c.Stats.String()
}

func (c *cache) importFile(path string) (string, error) {
	entries, err := readSamples(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%w; for a file outside the workspace, run `causyne plans import` in a shell", err)
	case err != nil:
		return "", fmt.Errorf("%s: %w", path, err)
	case len(entries) > maxSamples:
		return "", fmt.Errorf("%s has %d samples, and the limit is %d; split it", path, len(entries), maxSamples)
	}
	var faults []string
	for i, entry := range entries {
		if err := c.study(entry); err != nil {
			faults = append(faults, fmt.Sprintf("\nSample %d is left out: %v.", i+1, err))
		}
	}
	text := fmt.Sprintf("Imported %d of %d samples.%s", len(entries)-len(faults), len(entries), strings.Join(faults, ""))
	if len(faults) > 0 && len(faults) == len(entries) {
		return "", errors.New(text)
	}
	return text, nil
}

func (c *cache) forget(ids []string) (string, error) {
	if slices.Equal(ids, []string{"all"}) {
		c.plans, c.Stats = nil, stats{}
		return "Forgot all plans.", nil
	}
	for _, text := range ids {
		id, _ := strconv.ParseInt(text, 10, 64) // no plan has the id 0
		if c.byID(id) == nil {
			return "", fmt.Errorf("there is no plan %.20q, so none was forgotten; `plans` lists the ids", text)
		}
		c.plans = slices.DeleteFunc(c.plans, func(p *plan) bool { return p.ID == id })
	}
	return "Forgot " + strings.Join(ids, ", ") + ".", nil
}
