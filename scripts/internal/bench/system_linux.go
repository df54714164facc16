package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// treeMemory reads the PSS of root and its descendants. Those in nested pid namespaces appear in our /proc too.
func treeMemory(root int) memory {
	var m memory
	if field("/proc/1/status", "PPid") == "" {
		m.gaps = append(m.gaps, "/proc hides some processes from this user; run as root")
	}
	children := childrenByParent()
	var visit func(pid, depth int)
	visit = func(pid, depth int) {
		dir := "/proc/" + strconv.Itoa(pid)
		p := process{command: commandLine(dir), depth: depth}
		kib, err := strconv.Atoi(strings.TrimSuffix(field(dir+"/smaps_rollup", "Pss"), " kB"))
		// A zombie has no memory to read.
		p.pssKiB, p.read = kib, err == nil || strings.HasPrefix(field(dir+"/status", "State"), "Z")
		if !p.read {
			m.gaps = append(m.gaps, fmt.Sprintf("cannot read smaps_rollup of %q; a non-dumpable process needs root", p.command))
		}
		m.processes = append(m.processes, p)
		below := children[pid]
		// The listing is not atomic, so a reused pid could otherwise make a cycle.
		delete(children, pid)
		for _, child := range below {
			visit(child, depth+1)
		}
	}
	visit(root, 0)
	return m
}

// childrenByParent reads every process's status, since not every kernel has the "children" files.
func childrenByParent() map[int][]int {
	children := map[int][]int{}
	dirs, _ := filepath.Glob("/proc/[0-9]*") // Only a malformed pattern is an error.
	for _, dir := range dirs {
		pid, pidErr := strconv.Atoi(filepath.Base(dir))
		parent, parentErr := strconv.Atoi(field(dir+"/status", "PPid"))
		if pidErr == nil && parentErr == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

func commandLine(dir string) string {
	raw, _ := os.ReadFile(dir + "/cmdline") // Only a label: the process's name will do in its place.
	program, args, _ := strings.Cut(string(raw), "\x00")
	if program == "" {
		return field(dir+"/status", "Name")
	}
	return fmt.Sprintf("%.70s", strings.TrimSpace(filepath.Base(program)+" "+strings.ReplaceAll(args, "\x00", " ")))
}

// field returns the first "name: value" of a file in /proc, or "" if it cannot be read.
func field(path, name string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func cpuName() string { return cmp.Or(field("/proc/cpuinfo", "model name"), "unknown CPU") }

func inMemory(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
}
