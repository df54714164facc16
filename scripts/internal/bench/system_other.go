//go:build !linux

package main

func treeMemory(int) memory { return memory{gaps: []string{"only Linux reports PSS"}} }

func cpuName() string { return "unknown CPU" }

func inMemory(string) bool { return false }
