package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A report prints the runs of one agent.
type report struct {
	options
	name, jail string
	samples    []sample
}

func (r report) write(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "%s, jail: %s\n", r.name, r.jail)
	fmt.Fprintf(w, "%s, %d cores, %s/%s\n", cpuName(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(w, "%d runs of %d steps, after a warm-up run\n\n", r.runs, r.steps)

	fmt.Fprintln(w, "\tmedian\tlowest\thighest")
	r.row(w, "Start to first request", "%.1f ms", func(s sample) float64 { return milliseconds(s.start) })
	r.row(w, "Per echo step", "%.2f ms", func(s sample) float64 { return milliseconds(s.step) })
	gaps := r.gaps()
	label, format := fmt.Sprintf("Summed PSS at step %d", r.steps), "%.1f MiB"
	if len(gaps) > 0 {
		label, format = label+" (INCOMPLETE)", "over "+format
	}
	r.row(w, label, format, func(s sample) float64 { return s.memory.mebibytes() })
	r.row(w, "First request", "%.0f bytes", func(s sample) float64 { return float64(s.firstBytes) })
	r.row(w, "Bare bash -c 'echo x'", "%.2f ms", func(s sample) float64 { return milliseconds(s.bash) })

	if len(gaps) > 0 {
		fmt.Fprintf(w, "\nPSS is incomplete:\n  %s\n", strings.Join(gaps, "\n  "))
	}
	if r.processes {
		fmt.Fprintln(w, "\nPSS in the last run:")
		for _, p := range r.samples[len(r.samples)-1].memory.processes {
			size := "unread"
			if p.read {
				size = fmt.Sprintf("%5.1f MiB", float64(p.pssKiB)/1024)
			}
			fmt.Fprintf(w, "  %s\t%s%s\n", size, strings.Repeat("  ", p.depth), p.command)
		}
	}
	return w.Flush()
}

func (r report) row(w io.Writer, label, format string, figure func(sample) float64) {
	values := make([]float64, len(r.samples))
	for i, s := range r.samples {
		values[i] = figure(s)
	}
	fmt.Fprintf(w, "%s\t"+format+"\t"+format+"\t"+format+"\n", label, median(values), slices.Min(values), slices.Max(values))
}

func (r report) gaps() []string {
	var all []string
	for _, s := range r.samples {
		all = append(all, s.memory.gaps...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (m memory) mebibytes() float64 {
	kib := 0
	for _, p := range m.processes {
		kib += p.pssKiB
	}
	return float64(kib) / 1024
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
