package pmi

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"tallympi/runtime/pmi/protocol"
)

// holdLifeline ties this process to the launcher's life. The inherited descriptor already
// does that for the process group that the launcher made, but a wrapper such as timeout
// starts a new one; so the pipe is opened afresh, for a signal of our own.
// A launcher that is gone already fails the first PMI call.
func holdLifeline(inherited int) {
	if signal, _ := unix.FcntlInt(uintptr(inherited), unix.F_GETSIG, 0); signal != int(unix.SIGKILL) {
		return // a wrapper closed it, and the number may have been used again
	}
	own, err := unix.Open(fmt.Sprint("/proc/self/fd/", inherited), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		own = inherited
	}
	_ = protocol.ArmLifeline(own, os.Getpid()) // the launcher's own signals remain
}
