package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
)

func printTable(libraries []*library) {
	fmt.Printf("%-16s%10s", "ns per operation", "bytes")
	for _, l := range libraries {
		fmt.Printf("%12s", l.name)
	}
	fmt.Printf("%8s\n", "ratio")

	judged := libraries[0]
	var logSum, worst float64
	var worstAt point
	for _, at := range judged.points {
		fmt.Printf("%-16s%10d%12.0f", at.pattern, at.bytes, judged.median(at))
		best := math.Inf(1)
		for _, peer := range libraries[1:] {
			fmt.Printf("%12.0f", peer.median(at))
			best = min(best, peer.median(at))
		}
		if len(libraries) > 1 {
			ratio := judged.median(at) / best
			fmt.Printf("%8.2f", ratio)
			if logSum += math.Log(ratio); ratio > worst {
				worst, worstAt = ratio, at
			}
		}
		fmt.Println()
	}
	if len(libraries) > 1 {
		fmt.Printf("geomean %.2f, worst %.2f (%s at %d bytes)\n",
			math.Exp(logSum/float64(len(judged.points))), worst, worstAt.pattern, worstAt.bytes)
	}
}

const plotScript = `set terminal svg size 900,360 font "sans,12" background "white"
set multiplot layout 1,2 title %[2]s noenhanced
set logscale x 2; set format x "%%.0b%%B"; set xtics 8,16; set xlabel "bytes"; set grid; set key top left noenhanced
set logscale y; set ylabel "latency (µs)"
plot for [i=1:%[1]d] $times using 1:(column(i+1)/1000) with linespoints pointsize 0.5 title columnheader(i+1)
unset logscale y; set ylabel "bandwidth (GB/s)"
plot for [i=1:%[1]d] $times using 1:($1/column(i+1)) with linespoints pointsize 0.5 title columnheader(i+1)
unset multiplot
`

// drawPlots writes PATTERN.svg for each pattern that has sizes.
func drawPlots(libraries []*library, patterns []string, folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, pattern := range patterns {
		data := plotData(libraries, pattern)
		if strings.Count(data, "\n") < 2 {
			continue
		}
		gnuplot := exec.Command("gnuplot")
		gnuplot.Stdin = strings.NewReader("$times << END\n" + data + "END\n" + fmt.Sprintf(plotScript, len(libraries), "'"+pattern+"'"))
		gnuplot.Stderr = os.Stderr
		picture, err := gnuplot.Output()
		if err != nil {
			return fmt.Errorf("gnuplot: %w", err)
		}
		if err := os.WriteFile(folder+"/"+pattern+".svg", picture, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func plotData(libraries []*library, pattern string) string {
	var data strings.Builder
	data.WriteString("bytes")
	for _, l := range libraries {
		fmt.Fprintf(&data, " %q", l.name)
	}
	for _, at := range libraries[0].points {
		if at.pattern == pattern && at.bytes > 0 {
			fmt.Fprint(&data, "\n", at.bytes)
			for _, l := range libraries {
				fmt.Fprint(&data, " ", l.median(at))
			}
		}
	}
	return data.String() + "\n"
}
