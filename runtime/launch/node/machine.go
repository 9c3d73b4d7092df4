package node

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"tallympi/runtime/launch/relay"
	"tallympi/runtime/pmi/protocol"
	"tallympi/runtime/topo"
)

// machine is the part of a host that we may use.
type machine struct {
	sysfs fs.FS
	cpus  []int
	// quota is how many CPUs' worth of time a container allows, or 0 for no limit.
	quota int
}

func thisMachine() *machine {
	return &machine{sysfs: os.DirFS("/sys/devices/system/cpu"), cpus: topo.AllowedCPUs(), quota: cpuQuota(os.DirFS("/"))}
}

func (m *machine) count(level topo.Level) int {
	return m.withinQuota(len(topo.Split(m.sysfs, m.cpus, level)))
}

func (m *machine) withinQuota(cpus int) int {
	if m.quota > 0 {
		cpus = min(cpus, m.quota)
	}
	return max(cpus, 1)
}

// crowded reports whether some ranks must share a CPU.
func (m *machine) crowded(ranks int, places [][]int) bool {
	used := slices.Compact(slices.Sorted(slices.Values(slices.Concat(places...))))
	return ranks > m.withinQuota(len(m.cpus)) || len(places) > len(used)
}

// bind returns the CPUs of each rank, or nil if they are to be left alone.
func (m *machine) bind(b relay.Binding, ranks int) ([][]int, error) {
	cpus := m.cpus
	if b.CPUs != nil {
		cpus = b.CPUs
		if i := slices.IndexFunc(cpus, func(cpu int) bool { return !slices.Contains(m.cpus, cpu) }); i >= 0 {
			return nil, fmt.Errorf("CPU %d is not among those allowed here, which are %s", cpus[i], protocol.Ranges(m.cpus))
		}
	}
	// Some machines number their CPUs across the sockets in turn.
	for _, level := range []topo.Level{topo.NUMANode, topo.Package} {
		cpus = slices.Concat(topo.Split(m.sysfs, cpus, level)...)
	}
	var places [][]int
	if across, ok := topo.ParseLevel(b.Across); ok && len(cpus) > 0 {
		places = m.takeTurns(b, topo.Split(m.sysfs, cpus, across), ranks)
	} else {
		places = m.divide(b, cpus, ranks)
	}
	if b.CPUs == nil && !slices.ContainsFunc(places, func(place []int) bool { return len(place) < len(cpus) }) {
		return nil, nil
	}
	return places, nil
}

func (m *machine) takeTurns(b relay.Binding, parts [][]int, ranks int) [][]int {
	if b.To == "none" {
		parts = [][]int{slices.Concat(parts...)}
	}
	places := make([][]int, ranks)
	tenants := make([][]int, len(parts))
	for rank := range ranks {
		part := rank / max(b.Each, 1) % len(parts)
		tenants[part] = append(tenants[part], rank)
	}
	for part, cpus := range parts {
		for i, place := range m.divide(b, cpus, len(tenants[part])) {
			places[tenants[part][i]] = place
		}
	}
	return places
}

// divide shares all the cores out evenly unless told otherwise, so that a rank's
// threads have room, and small jobs do not all land on the first cores.
func (m *machine) divide(b relay.Binding, cpus []int, ranks int) [][]int {
	places := slices.Repeat([][]int{cpus}, ranks)
	level, named := topo.ParseLevel(b.To)
	if b.To == "none" || len(cpus) == 0 {
		return places
	}
	if !named {
		level = topo.Core
	}
	parts := topo.Split(m.sysfs, cpus, level)
	if !named && ranks*max(b.Width, 1) > len(parts) {
		parts = topo.Split(m.sysfs, cpus, topo.PU)
	}
	for rank := range places {
		first, width := rank*max(b.Width, 1), max(b.Width, 1)
		switch {
		case !named && b.Width == 0 && ranks > len(parts):
			continue
		case !named && b.Width == 0:
			first, width = rank*len(parts)/ranks, len(parts)/ranks
		case level < topo.L1Cache && b.Width == 0:
			first = rank * min(len(parts), ranks) / ranks // neighbours share a socket or a cache
		}
		places[rank] = nil
		for i := range min(width, len(parts)) {
			places[rank] = append(places[rank], parts[(first+i)%len(parts)]...)
		}
	}
	return places
}

// confineThread binds the children that this thread goes on to start. Where a container forbids it, they run unbound.
func confineThread(cpus []int) {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	_ = unix.SchedSetaffinity(0, &set)
}

// cpuQuota is the tightest limit of our control group and those above it, rounded up.
func cpuQuota(root fs.FS) int {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name)
		return string(text)
	}
	quota := 0
	limit := func(text string) {
		var allowed, period int
		if _, err := fmt.Sscan(text, &allowed, &period); err == nil && allowed > 0 && period > 0 {
			if cpus := (allowed + period - 1) / period; quota == 0 || cpus < quota {
				quota = cpus
			}
		}
	}
	limit(read("sys/fs/cgroup/cpu/cpu.cfs_quota_us") + read("sys/fs/cgroup/cpu/cpu.cfs_period_us"))
	_, group, _ := strings.Cut("\n"+read("proc/self/cgroup"), "\n0::")
	group, _, _ = strings.Cut(group, "\n")
	for group = path.Join("/", group); ; group = path.Dir(group) {
		limit(read(path.Join("sys/fs/cgroup", group, "cpu.max")))
		if group == "/" {
			return quota
		}
	}
}
