package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tallympi/tests/mpitest"
)

// overTCP forces TCP on the loopback interface, in Open MPI's spelling.
func overTCP(program string, ranks int, cases ...string) mpitest.Job {
	return mpitest.Job{
		Program: program, Ranks: ranks, Args: cases,
		Flags: []string{"--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"},
	}
}

func TestAJobOnOneHostOpensNoPort(t *testing.T) { mpitest.Run(t, 2, "network", "no_port") }

func TestTCP(t *testing.T) { overTCP("network", 2, "strangers", "sender_away", "flat").MustRun(t) }

func TestACutLinkEndsTheJob(t *testing.T) {
	t.Parallel()
	job := overTCP("network", 2, "cut_link")
	job.Env = []string{"TALLY_TCP_TIMEOUT=2s"}
	result := job.Run(t)
	assert.NotZero(t, result.Status)
	assert.Regexp(t, `lost rank [01]: host \S+ \(127.0.0.1\) has not answered for 2s`, result.Stderr)
}

func TestARankThatDiesIsTheCauseAndNotItsConnection(t *testing.T) {
	result := overTCP("network", 2, "killed").Run(t)
	assert.Equal(t, 128+9, result.Status)
	assert.Contains(t, result.Stderr, "SIGKILL")
	assert.NotContains(t, result.Stderr, "lost rank")
}

func TestAnInterfaceThatDoesNotExistIsNamed(t *testing.T) {
	result := mpitest.Job{Program: "network", Ranks: 2, Flags: []string{"--set", "transport=tcp", "--set", "tcp_include=none7"}}.Run(t)
	assert.NotZero(t, result.Status)
	assert.Contains(t, result.Stderr, `no network interface is left for TCP with tcp_include="none7"`)
}
