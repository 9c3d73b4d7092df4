package pmi

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"tallympi/runtime/pmi/protocol"
)

// holdLifeline ties this process to the launcher's life. The launcher has done that for
// the process group that it made, but a wrapper such as timeout starts a new one.
// A launcher that is gone already fails the first PMI call.
func holdLifeline(fd int) {
	if signal, _ := unix.FcntlInt(uintptr(fd), unix.F_GETSIG, 0); signal != int(unix.SIGKILL) {
		return // a wrapper closed it, and the number may have been used again
	}
	// The owner is minus a group, so a group below 4096 comes back as an error number.
	group := unix.Getpgrp()
	if owner, err := unix.FcntlInt(uintptr(fd), unix.F_GETOWN, 0); owner != -group && !errors.Is(err, unix.Errno(group)) {
		_ = protocol.ArmLifeline(fd, os.Getpid()) // the launcher's own signals remain
	}
}
