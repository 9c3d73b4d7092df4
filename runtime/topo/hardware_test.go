package topo_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"tallympi/runtime/topo"
)

func TestPlaceNamesTheResourcesThatHoldAllAllowedCPUs(t *testing.T) {
	sysfs := fstest.MapFS{}
	for name, text := range map[string]string{
		"topology/core_siblings_list": "0-15", "node1/cpulist": "4-7,12-15", "topology/thread_siblings_list": "5,13",
		"cache/index0/level": "1", "cache/index0/shared_cpu_list": "5,13",
		"cache/index3/level": "3", "cache/index3/shared_cpu_list": "4-5,12-13",
	} {
		sysfs["cpu5/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	const none = topo.Unconfined
	require.Equal(t, topo.Place{0, 0, 4, 4, none, 5, 5, 5}, topo.PlaceOf(sysfs, []int{5}))
	require.Equal(t, topo.Place{0, 0, 4, 4, none, 5, 5, none}, topo.PlaceOf(sysfs, []int{5, 13}))
	require.Equal(t, topo.Place{0, 0, 4, none, none, none, none, none}, topo.PlaceOf(sysfs, []int{5, 6}))

	level, known := topo.ParseLevel("hwloc://NUMANode")
	require.True(t, known)
	require.Equal(t, topo.NUMANode, level)
}
