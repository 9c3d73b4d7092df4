//go:build cluster

package cluster

import (
	"fmt"
	"testing"

	"tallympi/tests/mpitest"
)

func TestJobsStartedApartMeetAcrossHosts(t *testing.T) {
	const script = `export TALLY_NAME_FOLDER=$folder/names
		mpiexec -H %s -n 3 %[3]s serve_by_name & mpiexec -H %[2]s -n 2 %[3]s visit_by_name && wait $!`
	for _, hosts := range [][2]string{{"node1:3", "node2:2"}, {"node1:2,node2", "node1:2"}, {"node1:3", "node1,node2"}, {"node1,node2:2", "node2,node3"}} {
		prints(t, fmt.Sprintf(script, hosts[0], hosts[1], mpitest.Compile(t, "ports")), "3 met 2", "2 met 3")
	}
}
