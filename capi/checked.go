package main

import (
	"slices"
	"strings"
	"unsafe"

	"tallympi/capi/abi"
	"tallympi/capi/api"
	"tallympi/capi/bridge"
	"tallympi/runtime/check"
	"tallympi/runtime/check/source"
	"tallympi/runtime/p2p"
)

// stack is struct tally_stack.
type stack struct {
	depth  uint64
	frames [bridge.MaxFrames]source.Frame
}

var _ [unsafe.Sizeof(stack{})]byte = [bridge.StackBytes]byte{}

// noSlot stands for a parameter that a function does not have.
const noSlot = -1

// profile is what the checks need to know of a function. It is read from the table, so new functions are covered.
type profile struct {
	style   check.Style
	buffers []bufferSlots
	// The slots of the request that it makes, of those that it takes and their number,
	// and of the communicator over which it is collective though it moves no data of the program's.
	made, given, length, meets int
}

type bufferSlots struct {
	base   int // the count and the datatype follow
	access check.Access
	peers  []int // the buffer is not used if all of these are the null process
}

var profiles = map[functionID]*profile{}

func (c *call) profile() *profile {
	p := profiles[c.function]
	if p == nil {
		p = profileOf(c.describe(), described().Chapters[c.function>>16].Name)
		profiles[c.function] = p
	}
	return p
}

func slotOf(f *api.Function, kind string, directions ...api.Direction) int {
	return slices.IndexFunc(f.Params, func(p *api.Param) bool { return p.Kind.Name == kind && slices.Contains(directions, p.Direction) })
}

func profileOf(f *api.Function, chapter string) *profile {
	p := &profile{made: slotOf(f, "request", api.Out), given: slotOf(f, "request", api.In, api.InOut), length: noSlot, meets: noSlot}
	if p.given != noSlot {
		p.length = f.Index(f.Params[p.given].Length)
	}
	makes := func(kind string) bool { return slotOf(f, kind, api.Out) != noSlot }
	frees := slotOf(f, "comm", api.InOut)
	for style, applies := range map[check.Style]bool{
		check.Persistent: strings.HasSuffix(f.Name, "_init") && p.made != noSlot,
		check.Collective: chapter == "collectives" && f.Index("comm") != noSlot,
		check.Blocks:     p.made == noSlot && frees == noSlot,
		check.Starts:     strings.HasPrefix(f.Name, "MPI_Start"),
		check.Polls:      p.given != noSlot && f.Index("flag") != noSlot || f.Index("outcount") != noSlot && f.Name != "MPI_Waitsome",
		check.Peeks:      strings.HasPrefix(f.Name, "MPI_Request_get_status"),
	} {
		if applies {
			p.style |= style
		}
	}
	switch {
	case p.style&check.Collective != 0:
		return p
	case frees != noSlot:
		p.meets = frees
	case (makes("comm") || makes("win") || makes("file")) && f.Name != "MPI_Comm_create_group":
		p.meets = slotOf(f, "comm", api.In)
	}
	for slot := range len(f.Params) - 2 {
		if kinds := f.Params[slot:]; kinds[0].Kind.Name == "buffer" && kinds[1].Kind.Name == "count" && kinds[2].Kind.Name == "datatype" {
			p.buffers = append(p.buffers, bufferSlotsOf(f, slot))
		}
	}
	return p
}

func bufferSlotsOf(f *api.Function, slot int) bufferSlots {
	b := bufferSlots{base: slot, access: [...]check.Access{
		api.In: check.Reads, api.Out: check.Writes, api.InOut: check.Reads | check.Writes,
	}[f.Params[slot].Direction]}
	for name, access := range map[string]check.Access{"dest": check.Reads, "source": check.Writes, "target_rank": b.access} {
		if at := f.Index(name); at != noSlot && b.access&access != 0 {
			b.peers = append(b.peers, at)
		}
	}
	return b
}

// runChecked tells the checker of a call, and runs it. Arguments that are not valid are left for the call to refuse.
func (c *call) runChecked(f *function) error {
	p := c.profile()
	var frames []source.Frame
	if c.stack != nil {
		frames = c.stack.frames[:c.stack.depth]
	}
	seen := checker.Enter(c.origin().checked(), p.style, frames)
	for _, b := range p.buffers {
		if buffer, err := c.rawBuffer(b.base).resolve(); err == nil && c.uses(b) {
			seen.Use(buffer, b.access)
		}
	}
	for _, h := range c.handlesAt(p.given, p.length) {
		seen.Name(uint32(h))
	}
	for _, h := range c.handlesAt(p.meets, noSlot) {
		if e := comms.lookup(h); e != nil {
			checker.Meet(c.origin().checked(), e.object, p.style&check.Blocks != 0)
		}
	}
	err := f.run(c)
	var made *p2p.Request
	if err == nil && p.made != noSlot {
		made = engine.Request(uint32(c.handlesAt(p.made, noSlot)[0]))
	}
	seen.Leave(made)
	return err
}

func (c *call) uses(b bufferSlots) bool {
	if op := c.describe().Index("op"); op != noSlot && c.handle(op) == abi.NoOp && b.access == check.Reads {
		return false
	}
	return b.peers == nil || slices.ContainsFunc(b.peers, func(slot int) bool { return c.integer(slot) != abi.ProcNull })
}

// handlesAt returns a handle, or the program's array of them, however it was passed.
func (c *call) handlesAt(slot, length int) []handle {
	if slot == noSlot {
		return nil
	}
	address, count := c.pointer(slot), int64(1)
	if p := c.describe().Params[slot]; length != noSlot {
		count = c.integer(length)
	} else if p.Direction == api.In {
		address = unsafe.Pointer(&c.args[slot])
	}
	handles, _ := array[handle]{address: address}.take(int(count))
	return handles
}
