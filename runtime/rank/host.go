package rank

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"tallympi/runtime/config"
	"tallympi/runtime/pmi/protocol"
)

// coresOfHost returns how many cores the launcher, and so the job, may run on.
func coresOfHost() int {
	var cores unix.CPUSet
	if unix.SchedGetaffinity(os.Getppid(), &cores) != nil {
		return 1
	}
	return cores.Count()
}

// admitSiblings lets the launcher's descendants have the kernel copy to and from this process.
// Where Yama restricts that to a process's ancestors, the ranks would otherwise use the slower pipeline.
func admitSiblings(environ []string) {
	text, _ := config.Lookup(environ, protocol.SocketVariable)
	socket, err := strconv.Atoi(text)
	if err != nil {
		return
	}
	if launcher, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil && launcher.Pid > 1 {
		_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(launcher.Pid), 0, 0, 0) // fails where there is no Yama
	}
}
