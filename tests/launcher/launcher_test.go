// Package launcher tests the programs in bin/, as a user runs them.
package launcher

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tallympi/tests/mpitest"
)

// start runs a script for which ssh leads to this host.
func start(t *testing.T, script string, args ...string) *mpitest.Running {
	t.Helper()
	return mpitest.Script(t, `export TALLY_SSH=$1; shift; `+script, append([]string{mpitest.Source("tests/launcher/testdata/ssh-here")}, args...)...)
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
