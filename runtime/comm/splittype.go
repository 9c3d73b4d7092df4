package comm

import (
	"slices"

	"tallympi/runtime/group"
	"tallympi/runtime/info"
	"tallympi/runtime/mpierr"
	"tallympi/runtime/topo"
	"tallympi/runtime/wire"
)

// The ways to split by type, with the standard ABI's values.
const (
	TypeShared = 221 + iota
	TypeHardwareUnguided
	TypeHardwareGuided
	TypeResourceGuided
)

const (
	resourceKey  = "mpi_hw_resource_type"
	psetKey      = "mpi_pset_name"
	sharedMemory = "mpi_shared_memory"
)

// claim is what each rank brings to a split by type.
type claim struct {
	Host     wire.Context // the same on all ranks of one host
	Place    topo.Place
	Unguided bool
}

// SplitType returns a communicator of the ranks that share a host, a part of one, or a process set.
// An unguided split writes the type of hardware that it chose into hints.
func (c *Comm) SplitType(kind, key int32, hints *info.Info) (*Comm, error) {
	if kind != group.Undefined && (kind < TypeShared || kind > TypeResourceGuided) {
		return nil, mpierr.New(mpierr.Arg, "%d is not a split type", kind)
	}
	mine := claim{Host: c.hostColor(), Unguided: kind == TypeHardwareUnguided}
	if kind != TypeShared && kind != group.Undefined {
		mine.Place = topo.Locate()
	}
	// A rank that passes MPI_UNDEFINED cannot know whether the others need the claims.
	w := c.registry.work.Get()
	defer c.registry.work.Put(w)
	if err := w.claims.gather(c, mine); err != nil {
		return nil, err
	}
	wanted, _ := hints.Get(resourceKey)
	level, known := topo.ParseLevel(wanted)
	pset, byPset := hints.Get(psetKey)
	switch {
	case kind == group.Undefined:
		known = false
	case kind == TypeResourceGuided && byPset:
		return c.split(c.psetChoice(pset, key))
	case kind == TypeHardwareUnguided:
		level, known = dividingLevel(mine, append(w.claims.local, w.claims.remote...))
		if known && hints != nil {
			hints.Put(resourceKey, level.String())
		}
	case kind == TypeShared || wanted == sharedMemory:
		level, known = topo.Machine, true
	}
	color, confined := mine.color(level)
	return c.split(choice{Color: color, Key: key, Taking: known && confined})
}

func (c claim) color(level topo.Level) (color uint64, confined bool) {
	return uint64(derive(derive(c.Host, uint64(level)), uint64(c.Place[level]))), c.Place[level] != topo.Unconfined
}

// dividingLevel returns the largest part of the hardware that holds this rank but not all ranks.
func dividingLevel(mine claim, all []claim) (topo.Level, bool) {
	for level := range topo.Levels {
		color, confined := mine.color(level)
		elsewhere := func(other claim) bool {
			theirs, _ := other.color(level)
			return other.Unguided && theirs != color
		}
		if confined && slices.ContainsFunc(all, elsewhere) {
			return level, true
		}
	}
	return topo.Machine, false
}

// hostColor names this host by the set of members on it, since host numbers are each rank's own.
func (c *Comm) hostColor() wire.Context {
	e := c.registry.engine
	var color wire.Context
	for _, peer := range c.registry.Groups.Union(c.local, c.Peers()).All() {
		if e.Host(peer) == e.Host(e.Self()) {
			color += deriveFromProcess(0, e.Process(peer))
		}
	}
	return color
}

func (c *Comm) psetChoice(name string, key int32) choice {
	members, err := c.registry.ProcessSet(name)
	if err != nil {
		return choice{}
	}
	return choice{Color: uint64(c.registry.deriveFromGroup(0, members)), Key: key, Taking: true}
}
