package main

import (
	"sync/atomic"

	"tallympi/capi/bridge"
	"tallympi/runtime/memory"
)

// Many programs ask for MPI_THREAD_MULTIPLE and then call from one thread. They keep the express lane until a second comes.
var threadsAllowed atomic.Bool

func allowThreads() {
	engine.AllowThreads()
	threadsAllowed.Store(true)
	barLaneIfShared()
}

// barLaneIfShared returns when no other thread is in the lane, if threads may call at once.
func barLaneIfShared() {
	state := bridge.Process()
	if !threadsAllowed.Load() || state.Threads.Load() < 2 {
		return
	}
	state.LaneBarred.Store(true)
	memory.FenceAllThreads() // where the system has no such fence, the lane was never open
	for state.InLane.Load() {
		memory.Yield()
	}
}
