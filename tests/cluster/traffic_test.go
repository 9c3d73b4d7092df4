//go:build cluster

package cluster

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tallympi/tests/mpitest"
)

func TestMessagesAcrossHosts(t *testing.T) {
	for name, flags := range map[string][]string{
		"TCP alone":             {"-H", "node1:2,node2:2", "--set", "transport=tcp"},
		"shared memory and TCP": {"-H", "node1:2,node2:2"},
		"dealt to three hosts":  {"-H", "node1:2,node2,node3", "--map-by", "node"},
	} {
		for _, program := range [][]string{{"pointtopoint"}, {"matching", "1", "20"}, {"collectives"}} {
			t.Run(name+"/"+program[0], func(t *testing.T) {
				mpitest.Job{Program: program[0], Args: program[1:], Ranks: 4, Flags: flags}.MustRun(t)
			})
		}
	}
}

func TestARankCostsTheSameInALargerJob(t *testing.T) {
	measure := func(hosts int) (kB, descriptors int) {
		r := mpitest.Job{
			Program: "launched", Ranks: 16 * hosts, Args: []string{"footprint"},
			Flags: []string{"-H", fmt.Sprintf("node[1-%d]:16", hosts), "--set", "fan_out=4"},
		}.MustRun(t)
		_, err := fmt.Sscanf(r.Stdout, fmt.Sprint("ranks=", 16*hosts, " kB=%d descriptors=%d"), &kB, &descriptors)
		require.NoError(t, err, "%v", r)
		t.Log(r.Stdout)
		return kB, descriptors
	}
	smallKB, smallDescriptors := measure(2)
	largeKB, largeDescriptors := measure(16)
	assert.LessOrEqual(t, largeKB, smallKB*5/4)
	assert.LessOrEqual(t, largeDescriptors, smallDescriptors+16, "a host's leader talks to a few more")
}
