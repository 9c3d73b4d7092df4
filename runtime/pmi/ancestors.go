package pmi

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"tallympi/runtime/config"
	"tallympi/runtime/pmi/protocol"
)

const runtimeLibrary = "/libtally.so"

// belongsToAncestor reports whether the launcher's variables were meant for an
// MPI program that went on to start this one. Unsetting them in the rank would
// not do: Python and others pass on a copy of the environment made before MPI_Init.
func belongsToAncestor(environ []string) bool {
	for pid := os.Getppid(); pid > 1; pid = ParentOf(pid) {
		if libraryPath(pid, runtimeLibrary) != "" && sameIdentity(environ, strings.Split(procFile(pid, "environ"), "\x00")) {
			return true
		}
	}
	return false
}

func sameIdentity(a, b []string) bool {
	for _, name := range []string{
		protocol.JobVariable, protocol.SocketVariable, protocol.RankVariable,
		"PMIX_NAMESPACE", pmixRankVariable, "SLURM_STEP_ID", "SLURM_PROCID",
	} {
		mine, set := config.Lookup(a, name)
		if theirs, _ := config.Lookup(b, name); set && mine != theirs {
			return false
		}
	}
	return true
}

// procFile is empty for a process that has gone or is not ours to read.
func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(bytes.TrimSpace(text))
}

// ParentOf is 0 for a process that has gone or has no parent.
func ParentOf(pid int) (parent int) {
	_, rest, _ := strings.Cut(procFile(pid, "status"), "\nPPid:")
	if _, err := fmt.Sscan(rest, &parent); err != nil {
		return 0
	}
	return parent
}

// libraryPath is the file of a library that a process has loaded, or empty.
func libraryPath(pid int, name string) string {
	for line := range strings.Lines(procFile(pid, "maps")) {
		if strings.Contains(line, name) {
			return strings.TrimSuffix(strings.TrimSpace(line[strings.IndexByte(line, '/'):]), " (deleted)")
		}
	}
	return ""
}
