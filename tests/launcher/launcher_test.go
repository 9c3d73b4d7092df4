// Package launcher tests the programs in bin/, as a user runs them.
package launcher

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"tallympi/tests/mpitest"
)

// environment has the built programs on PATH, and names the test program $launched.
func environment(t *testing.T) []string {
	return []string{
		"PATH=" + mpitest.Path("bin") + ":" + os.Getenv("PATH"), "launched=" + mpitest.Compile(t, "launched"),
		"TALLY_SSH=" + mpitest.Source("tests/launcher/testdata/ssh-here"),
	}
}

// start runs a shell script in a new folder.
func start(t *testing.T, script string, args ...string) *mpitest.Running {
	t.Helper()
	env := append(environment(t), "folder="+t.TempDir())
	return mpitest.Start(t, env, append([]string{"bash", "-c", `cd "$folder"; ulimit -c 0; ` + script, "bash"}, args...)...)
}

// run also requires that the script leaves no process behind.
func run(t *testing.T, script string, args ...string) mpitest.Result {
	t.Helper()
	return start(t, script, args...).Wait()
}

// prints requires success, silence on standard error, and these lines in any order.
func prints(t *testing.T, script string, lines ...string) {
	t.Helper()
	r := run(t, script).MustSucceed(t)
	assert.ElementsMatch(t, lines, r.Lines(), script)
	assert.Empty(t, r.Stderr, script)
}

// fails requires a status, and one message that matches a pattern.
func fails(t *testing.T, r mpitest.Result, status int, pattern string) {
	t.Helper()
	assert.Equal(t, status, r.Status, "%v", r)
	assert.Regexp(t, "^tally: "+pattern+"\n$", r.Stderr)
}
