package p2p

import (
	"sync/atomic"

	"tallympi/runtime/memory"
)

// States of a threadLock.
const (
	unlocked = iota
	locked
	lockedWithSleepers
)

const lockSpins = 64

// threadLock is a mutex that sleeps in the kernel. A sync.Mutex would park the goroutine,
// which for a thread that came from C means handing its scheduler state to another thread and back.
type threadLock struct {
	state   uint32
	waiting atomic.Int32
}

func (l *threadLock) acquire() {
	if !atomic.CompareAndSwapUint32(&l.state, unlocked, locked) {
		l.waiting.Add(1)
		l.contend()
		l.waiting.Add(-1)
	}
}

func (l *threadLock) contend() {
	for range lockSpins {
		memory.Pause()
		if atomic.LoadUint32(&l.state) == unlocked && atomic.CompareAndSwapUint32(&l.state, unlocked, locked) {
			return
		}
	}
	for atomic.SwapUint32(&l.state, lockedWithSleepers) != unlocked {
		memory.SleepWhile(&l.state, lockedWithSleepers, untilWoken)
	}
}

func (l *threadLock) release() {
	if atomic.SwapUint32(&l.state, unlocked) == lockedWithSleepers {
		memory.WakeOne(&l.state)
	}
}
