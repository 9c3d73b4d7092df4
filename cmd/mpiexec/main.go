// Mpiexec starts the ranks of an MPI job.
package main

import (
	"fmt"
	"os"

	"tallympi/runtime/config"
	"tallympi/runtime/launch"
	"tallympi/runtime/launch/plan"
)

func main() {
	status, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "tally:", err)
		status = 2
	}
	os.Exit(status)
}

func run(args []string) (int, error) {
	prefix, err := config.Prefix()
	if err != nil {
		return 0, err
	}
	options := launch.Options{Environ: os.Environ(), Prefix: prefix}
	p, err := plan.Parse(args, options.Environ)
	if err != nil {
		return 0, err
	}
	if p.Answer != "" {
		fmt.Print(p.Answer)
		return 0, nil
	}
	return launch.Run(p, options)
}
