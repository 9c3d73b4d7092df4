package node

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"tallympi/runtime/pmi/protocol"
)

// patience bounds the wait for a killed process, which a dead file server can hold for ever.
const patience = 2 * time.Second

// killDescendants ends the processes that left their rank's group. As we are a
// subreaper, each becomes our child once its parent is dead.
func (n *Node) killDescendants() {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		n.reap()
		if errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD) {
			return
		}
		children := n.childrenOfRanks()
		if len(children) == 0 {
			return
		}
		for _, pid := range children {
			_ = unix.Kill(pid, unix.SIGKILL) // it stays our child until we reap it, so the number is still its own
		}
	}
}

// childrenOfRanks leaves out what helpers started, such as ssh's shared connections, which other logins use.
func (n *Node) childrenOfRanks() []int {
	var children []int
	entries, _ := os.ReadDir("/proc")
	parent := fmt.Appendf(nil, "\nPPid:\t%d\n", os.Getpid())
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if status, _ := os.ReadFile("/proc/" + entry.Name() + "/status"); !bytes.Contains(status, parent) {
			continue
		}
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if len(environ) == 0 || bytes.Contains(environ, []byte(protocol.JobVariable+"=")) {
			children = append(children, pid)
		}
	}
	return children
}
