package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tallympi/tests/mpitest"
)

func overFabric(provider string, job mpitest.Job) mpitest.Job {
	job.Env = append(job.Env, "FI_PROVIDER="+provider, "TALLY_TRANSPORT=fabric", "TALLY_TCP_INCLUDE=lo")
	return job
}

func TestFabric(t *testing.T) {
	for name, way := range map[string]mpitest.Job{
		"rxm":    overFabric("tcp;ofi_rxm", mpitest.Job{}),
		"net":    overFabric("net", mpitest.Job{Env: []string{"TALLY_FABRIC_STRICT=on"}}),
		"little": overFabric("tcp;ofi_rxm", mpitest.Job{Env: []string{"TALLY_FABRIC_STRICT=on", "TALLY_FABRIC_PINNED=64KiB"}}),
	} {
		for _, job := range []mpitest.Job{
			{Program: "fabric", Ranks: 2},
			{Program: "collectives", Ranks: 3},
			{Program: "windows", Ranks: 2, Args: []string{"fences_and_derived_types", "atomics_and_requests", "target_computes"}},
		} {
			job.Env = way.Env
			t.Run(name+"/"+job.Program, func(t *testing.T) {
				t.Parallel()
				job.MustRun(t)
			})
		}
	}
}

func TestTheFabricSaysWhatItFound(t *testing.T) {
	job := mpitest.Job{Program: "network", Ranks: 2, Args: []string{"sender_away"}, Flags: []string{"--set", "fabric_report=on"}}
	assert.Contains(t, overFabric("net", job).MustRun(t).Stderr, "libfabric: using net on lo")

	result := overFabric("none7", job).Run(t)
	assert.NotZero(t, result.Status)
	assert.Contains(t, result.Stderr, "a provider of reliable datagrams that FI_PROVIDER allows")
}
