package tests

import (
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"tallympi/capi/abi"
	"tallympi/tests/mpitest"
)

func TestHostProcessIsUndisturbed(t *testing.T) {
	for _, name := range []string{
		"asking_does_not_load", "child_gets_errors", "monitor_sleeps", "early_handler_has_room", "late_handler_has_room",
		"handler_on_go_threads_has_room", "sigwait_gets_signals", "go_sends_no_signals", "file_limit_stays",
		"membarrier_is_registered_at_load", "traps_stay_the_programs", "errors_need_no_fault", "handles_leave_memory_flat",
	} {
		t.Run(name, func(t *testing.T) { mpitest.Run(t, 0, "host", name) })
	}
}

func TestHostProcessEndsWithAReason(t *testing.T) {
	for name, want := range map[string]struct {
		status         int
		stdout, stderr string
	}{
		"abort_from_handler":       {int(syscall.SIGALRM), "unfinished line", `rank 0.*called MPI_Abort with the code 14`},
		"late_setting":             {abi.ErrOther, "", `MPI_Init at \S*host.c:\d+: .*soon`},
		"small_address_space":      {1, "", `the limit is 500 MiB; raise it with ulimit -v`},
		"wild_pointer":             {abi.ErrBuffer, "", `MPI_Comm_get_errhandler at \S*host.c:\d+: .* address 0x12345678`},
		"output_survives_an_error": {abi.ErrErrhandler, "unfinished line", `the error handler is MPI_ERRHANDLER_NULL`},
	} {
		t.Run(name, func(t *testing.T) {
			for ranks := range 2 {
				got := mpitest.Job{Program: "host", Ranks: ranks, Args: []string{name}}.Run(t)
				assert.Equal(t, want.status, got.Status)
				assert.Contains(t, got.Stdout, want.stdout)
				assert.Regexp(t, want.stderr, got.Stderr)
				assert.NotContains(t, got.Stderr, "goroutine")
			}
		})
	}
}

func TestGoHasAProcessorForEachThread(t *testing.T) {
	trace := mpitest.Job{Program: "host", Args: []string{"many_threads"}, Env: []string{"GODEBUG=schedtrace=1", "GOMAXPROCS=1"}}.MustRun(t)
	counts := []int{0}
	for _, match := range regexp.MustCompile(`gomaxprocs=(\d+)`).FindAllStringSubmatch(trace.Stderr, -1) {
		count, _ := strconv.Atoi(match[1])
		counts = append(counts, count)
	}
	assert.Greater(t, slices.Max(counts), 41)
}

func TestGoCollectsGarbageEarly(t *testing.T) {
	trace := mpitest.Job{Program: "host", Args: []string{"make_garbage"}, Env: []string{"GODEBUG=gctrace=1"}}.MustRun(t)
	assert.Regexp(t, `gc 1 @.* [12] MB goal`, trace.Stderr) // Go's own choice is 4
}

func TestOtherAllocators(t *testing.T) {
	for name, soname := range map[string]string{"jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc.so.4"} {
		for how, job := range map[string]mpitest.Job{
			"preloaded":     {Flags: []string{"-x", "LD_PRELOAD=" + soname}},
			"linked before": {CFlags: []string{"-Wl,--no-as-needed", "-l" + name}},
			"linked after":  {CFlags: []string{"-Wl,--no-as-needed", "-L" + mpitest.Path("lib"), "-lmpi_abi", "-l" + name}},
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				job.Program, job.Ranks = "allocator", 2
				assert.Contains(t, job.MustRun(t).Stdout, soname)
				job.Flags = append(job.Flags, "env") // behind another program, mpiexec adds what prebuilt ones need
				assert.Contains(t, job.MustRun(t).Stdout, soname)
			})
		}
	}
}
