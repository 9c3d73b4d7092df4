package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed programs/sweep.c
var sweepSource []byte

// point is one operation at one size.
type point struct {
	pattern string
	bytes   int
}

// library is an installed MPI, and what was measured on it.
type library struct {
	name    string
	launch  []string
	program string
	points  []point // in the order of measurement
	samples map[point][]float64
}

func build(argument, program string) (*library, error) {
	name, rest, _ := strings.Cut(argument, "=")
	words := strings.Fields(rest)
	if len(words) == 0 {
		return nil, fmt.Errorf("%q is not NAME=PREFIX", argument)
	}
	prefix, err := filepath.Abs(words[0])
	if err != nil {
		return nil, err
	}
	link := "-lmpi"
	if _, err := os.Stat(prefix + "/lib/libmpi.so"); err != nil {
		link = "-lmpi_abi"
	}
	compiler := exec.Command("cc", "-O2", "-w", "-x", "c", "-", "-o", program,
		"-I"+prefix+"/include", "-L"+prefix+"/lib", "-Wl,-rpath,"+prefix+"/lib", link)
	compiler.Stdin, compiler.Stderr = bytes.NewReader(sweepSource), os.Stderr
	if err := compiler.Run(); err != nil {
		return nil, fmt.Errorf("cannot compile for %s: %w", name, err)
	}
	words[0] = prefix + "/bin/mpiexec"
	return &library{name: name, launch: words, program: program, samples: map[point][]float64{}}, nil
}

func (l *library) sweep(p plan) error {
	job := exec.Command(l.launch[0], slices.Concat(l.launch[1:],
		[]string{"-n", strconv.Itoa(p.ranks), l.program, p.buffers, strconv.Itoa(p.largest), strconv.Itoa(p.step)},
		strings.Split(p.patterns, ","))...)
	job.Stderr = os.Stderr
	output, err := job.Output()
	if err != nil {
		return fmt.Errorf("%s failed: %w", l.name, err)
	}
	for line := range strings.Lines(string(output)) {
		var at point
		var nanoseconds float64
		if _, err := fmt.Sscan(line, &at.pattern, &at.bytes, &nanoseconds); err != nil {
			continue // some libraries print notices of their own
		}
		if l.samples[at] == nil {
			l.points = append(l.points, at)
		}
		l.samples[at] = append(l.samples[at], nanoseconds)
	}
	return nil
}

func (l *library) median(at point) float64 {
	return slices.Sorted(slices.Values(l.samples[at]))[len(l.samples[at])/2]
}
