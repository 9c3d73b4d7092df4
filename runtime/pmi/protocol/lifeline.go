package protocol

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// ArmLifeline has the kernel kill owner (a process, or minus a process group) when
// the other end of the pipe fd closes. Nothing is ever written to it. This costs no
// thread, and works when the launcher is killed outright and the rank is stopped.
func ArmLifeline(fd, owner int) error {
	_, ownErr := unix.FcntlInt(uintptr(fd), unix.F_SETOWN, owner)
	_, signalErr := unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGKILL))
	_, asyncErr := unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_ASYNC|unix.O_NONBLOCK)
	return cmp.Or(ownErr, signalErr, asyncErr)
}
