package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// A series is one figure over several runs.
type series []float64

func seriesOf(samples []sample, figure func(sample) float64) series {
	values := make(series, len(samples))
	for i, s := range samples {
		values[i] = figure(s)
	}
	return values
}

// String is the median, with the lowest and the highest.
func (s series) String() string {
	if low, high := slices.Min(s), slices.Max(s); low != high {
		return fmt.Sprintf("%.1f (%.1f to %.1f)", median(s), low, high)
	}
	return fmt.Sprintf("%.0f", s[0])
}

// verdict holds a figure to its target.
func verdict(figure, most float64) string {
	if figure > most {
		return fmt.Sprintf("%.2f, MISSES %g", figure, most)
	}
	return fmt.Sprintf("%.2f, within %g", figure, most)
}

// writeMemory says what could not be counted, and on request lists the processes of the last run.
func writeMemory(w io.Writer, name string, samples []sample, processes bool) {
	var gaps []string
	for _, s := range samples {
		gaps = append(gaps, s.memory.gaps...)
	}
	if slices.Sort(gaps); len(gaps) > 0 {
		fmt.Fprintf(w, "\nThe PSS of %s is INCOMPLETE:\n  %s\n", name, strings.Join(slices.Compact(gaps), "\n  "))
	}
	if !processes {
		return
	}
	fmt.Fprintf(w, "\nThe PSS of %s in the last run:\n", name)
	for _, p := range samples[len(samples)-1].memory.processes {
		size := "unread"
		if p.read {
			size = fmt.Sprintf("%5.1f MiB", float64(p.pssKiB)/1024)
		}
		fmt.Fprintf(w, "  %s\t%s%s\n", size, strings.Repeat("  ", p.depth), p.command)
	}
}
