package launcher

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpawnAcrossHosts(t *testing.T) {
	t.Parallel()
	prints(t, `mpiexec -n 2 -H a,b,c:* $launched parent 2`, "spawned=2")
	prints(t, `echo far > hosts; TALLY_HOSTFILE=hosts $launched parent 1`, "spawned=1")
}

func TestParentsSurviveAFailedSpawn(t *testing.T) {
	t.Parallel()
	for _, launcher := range []string{"mpiexec -n 2 ", ""} {
		prints(t, launcher+`$launched refused no-such-program true false`)
	}
}

func TestAChildsDeathEndsItsParents(t *testing.T) {
	t.Parallel()
	const cause = `rank 1 of spawned job 1 on \S+: killed by signal 11 .*`
	fails(t, run(t, `mpiexec -n 2 $launched parent 1 crash`), 139, cause)
	alone := run(t, `$launched parent 1 crash`)
	assert.NotZero(t, alone.Status)
	assert.Regexp(t, cause, alone.Stderr)
}
