package main

import (
	"math/bits"
	"unsafe"

	"tallympi/runtime/info"
	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/mpierr"
)

const (
	alignmentKey     = "mpi_minimum_memory_alignment"
	naturalAlignment = 16
	largestAlignment = 1 << 30
)

// allocation is a block that MPI_Alloc_mem gave to the program.
type allocation struct {
	block  []byte // as the heap knows it: the program's part starts at the first aligned byte
	bytes  int64
	origin origin
}

var (
	sharedHeap  *memory.Heap
	allocations map[uintptr]allocation // by the address that the program has
)

func init() {
	onStart(func() error {
		sharedHeap, allocations = memory.NewHeap(engine.Arena(), engine.Ledger()), map[uintptr]allocation{}
		return nil
	})
	onStop(func() { sharedHeap.Trim() })
}

func mpiAllocMem(c *call, bytes int64, hints *info.Info) (uintptr, error) {
	if bytes < 0 {
		return 0, mpierr.New(mpierr.Arg, "the size is %d bytes", bytes)
	}
	alignment, given := hints.Int(alignmentKey)
	if given && (alignment > largestAlignment || bits.OnesCount64(uint64(alignment)) != 1) {
		return 0, mpierr.New(mpierr.InfoValue, "%s is %d, and not a power of two up to %d", alignmentKey, alignment, largestAlignment)
	}
	alignment = max(alignment, naturalAlignment)
	block, err := sharedHeap.Alloc(max(bytes, max(bytes, 1)+alignment-naturalAlignment), ledger.AllocMem)
	if err != nil {
		return 0, err
	}
	address := uintptr(memory.RoundUp(memory.Address(block), alignment))
	allocations[address] = allocation{block, bytes, c.origin()}
	return address, nil
}

func mpiFreeMem(base unsafe.Pointer) error {
	if base == nil {
		return nil
	}
	a, live := allocations[uintptr(base)]
	if !live {
		return mpierr.New(mpierr.Base, "%p was freed already, or did not come from MPI_Alloc_mem", base)
	}
	delete(allocations, uintptr(base))
	sharedHeap.Free(a.block, ledger.AllocMem)
	return nil
}
