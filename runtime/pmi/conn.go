package pmi

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"tallympi/runtime/pmi/protocol"
)

var errGone = errors.New("the launcher has gone")

// socket does plain blocking calls on the caller's thread. Go's poller would
// wake that thread through another, and change flags that a wrapper script shares.
type socket int

func (s socket) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(s), p)
		switch {
		case s.shouldRetry(err, unix.POLLIN):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (s socket) write(p []byte) error {
	for len(p) > 0 {
		n, err := unix.SendmsgN(int(s), p, nil, nil, unix.MSG_NOSIGNAL)
		switch {
		case s.shouldRetry(err, unix.POLLOUT):
		case err != nil:
			return err
		default:
			p = p[n:]
		}
	}
	return nil
}

func (s socket) shouldRetry(err error, ready int16) bool {
	if errors.Is(err, unix.EAGAIN) {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s), Events: ready}}, -1) // the retry meets any error again
		return true
	}
	return errors.Is(err, unix.EINTR)
}

// conn pairs requests with replies. PMI-1 replies carry no tag, so at most one
// call awaits each kind of reply, and the callers take turns to read.
type conn struct {
	socket  socket
	lines   *bufio.Reader
	writing sync.Mutex

	mu      sync.Mutex
	changed sync.Cond
	awaited map[string]protocol.Message // by reply command; nil until it comes
	reading bool
	broken  error
}

func newConn(fd int) *conn {
	c := &conn{socket: socket(fd), lines: bufio.NewReader(socket(fd)), awaited: map[string]protocol.Message{}}
	c.changed.L = &c.mu
	return c
}

func (c *conn) send(line string) error {
	if len(line) >= protocol.MaxLine {
		return protocol.ErrLongLine
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.socket.write([]byte(line + "\n")); err != nil {
		return fmt.Errorf("%w: %w", errGone, err)
	}
	return nil
}

func (c *conn) call(request, reply string) (protocol.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, busy := c.awaited[reply]; busy; _, busy = c.awaited[reply] {
		c.changed.Wait()
	}
	c.awaited[reply] = nil
	defer c.changed.Broadcast()
	defer delete(c.awaited, reply)
	if err := c.send(request); err != nil {
		return nil, err
	}
	for c.awaited[reply] == nil {
		switch {
		case c.broken != nil:
			return nil, c.broken
		case c.reading:
			c.changed.Wait()
		default:
			c.readReply()
		}
	}
	return c.awaited[reply], c.awaited[reply].Err()
}

// readReply is called with mu held, and releases it while it blocks.
func (c *conn) readReply() {
	c.reading = true
	c.mu.Unlock()
	line, err := protocol.ReadLine(c.lines)
	c.mu.Lock()
	c.reading = false
	defer c.changed.Broadcast()
	if err != nil {
		c.broken = fmt.Errorf("%w: %w", errGone, err)
		return
	}
	var m protocol.Message
	if m, c.broken = protocol.Parse(line); c.broken != nil {
		return
	}
	if _, ok := c.awaited[m["cmd"]]; !ok {
		c.broken = fmt.Errorf("the launcher sent %.80q, which answers no request", line)
		return
	}
	c.awaited[m["cmd"]] = m
}
