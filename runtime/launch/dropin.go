package launch

import (
	"fmt"
	"os/exec"
	"strings"

	"tallympi/runtime/install"
)

// statusNotLinked is how the dynamic linker exits when a symbol or a library is missing.
const statusNotLinked = 127

// withRedirector makes programs that were built against another MPI load ours.
func withRedirector(environ []string, prefix string) []string {
	if module := (install.Installation{Prefix: prefix}).Redirector(); module != "" {
		return addToPath(environ, "LD_AUDIT", module)
	}
	return environ
}

// explainLinking says more than the linker, which names only the first symbol that it lacks, and not the reason.
func (j *Job) explainLinking() string {
	s := j.session
	for _, program := range s.plan.Programs {
		executable, err := exec.LookPath(program.Args[0])
		if err != nil {
			continue
		}
		if lacking := (install.Installation{Prefix: s.Prefix}).PrivateSymbols(executable); len(lacking) > 0 {
			return fmt.Sprintf("; %s needs symbols that are private to the MPI that it was built with: %s. Build it again with mpicc",
				program.Args[0], strings.Join(lacking, ", "))
		}
	}
	return ""
}
