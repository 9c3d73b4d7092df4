package tcp

import (
	"time"

	"golang.org/x/sys/unix"

	"tallympi/runtime/datatype"
	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/wire"
)

// A write costs microseconds whatever its size. So when a program sends many small messages in a row,
// all but the first few are gathered, and written at its next poll or when holdAtMost has passed.
const (
	mostGathered = 1 << 10 // payload of one frame
	gatherBytes  = 16 << 10
	burstFrames  = 2                     // frames after a poll that go at once
	burstGap     = 10 * time.Microsecond // a longer pause between two frames ends a burst
	holdAtMost   = 200 * time.Microsecond

	// mostCopied is the payload up to which one piece of memory is quicker to write than two.
	mostCopied = 4 << 10
)

// outbox is the sending side of a link.
type outbox struct {
	block   []byte // from the heap, while there is something pending
	pending []byte // the part of it that is still to write: gathered frames, or the end of one that the socket cut short

	gathering   bool
	stalled     bool // the socket has no room, and the survey will tell when it has
	blocked     bool // the engine has more to send
	saidGoodbye bool

	burst     int // small frames written since the last poll
	lastWrite time.Duration
	sent      uint64
}

// Send implements transport.Link.
func (l *Link) Send(header *wire.Header, body *datatype.Buffer, from, to int64) (int64, bool) {
	if l.socket < 0 || l.stalled || l.err != nil {
		return 0, false
	}
	length := min(to-from, payloadLimit(header.Kind))
	if length <= mostGathered && l.gathers() {
		l.pending = l.pending[:len(l.pending)+len(compose(l.pending[len(l.pending):], header, body, from, length))]
		if cap(l.pending)-len(l.pending) < headBytes+mostGathered {
			l.flush()
		}
	} else if length = l.sendNow(header, body, from, length); length < 0 {
		return 0, false
	}
	if l.sent += uint64(headBytes + length); header.Kind == wire.Goodbye {
		l.saidGoodbye = true
		l.rewatch()
	}
	return length, true
}

// compose builds a frame at the start of a buffer's capacity.
func compose(buffer []byte, header *wire.Header, body *datatype.Buffer, from, length int64) []byte {
	frame := buffer[:headBytes+length]
	*memory.As[head](frame) = head{Length: uint64(length), Header: *header}
	body.Pack(frame[headBytes:], from)
	return frame
}

// sendNow returns the length of the payload that it took, or -1 if there is no room.
func (l *Link) sendNow(header *wire.Header, body *datatype.Buffer, from, length int64) int64 {
	if len(l.pending) > 0 {
		if l.flush(); len(l.pending) > 0 || l.err != nil {
			return -1
		}
	}
	var frame, direct []byte
	if data, contiguous := body.Contiguous(); contiguous && length > mostCopied {
		frame, direct = compose(l.transport.out, header, body, from, 0), data[from:from+length]
		memory.As[head](frame).Length = uint64(length)
	} else {
		length = min(length, scratchBytes-headBytes)
		frame = compose(l.transport.out, header, body, from, length)
	}
	written := l.write(frame, direct)
	if written == 0 {
		return -1
	}
	if rest := len(frame) + len(direct) - written; rest > 0 && l.reserve(rest) {
		ofFrame := min(written, len(frame))
		l.pending = append(append(l.pending, frame[ofFrame:]...), direct[written-ofFrame:]...)
	}
	if l.burst++; l.burst >= burstFrames {
		l.lastWrite = l.transport.now()
	}
	return length
}

// write stalls or fails the link if the socket does not take all.
func (l *Link) write(first, second []byte) int {
	written, errno := write(l.socket, first, second)
	if errno != 0 && errno != unix.EAGAIN {
		l.broke(errno)
	} else if written < len(first)+len(second) {
		l.setStalled(true)
	}
	return written
}

// gathers says whether the next small frame is to be held back, and makes room for it.
func (l *Link) gathers() bool {
	t := l.transport
	if l.gathering || l.burst < burstFrames || len(l.pending) > 0 {
		return l.gathering
	}
	now := t.now()
	if now-l.lastWrite > burstGap || !l.reserve(gatherBytes) {
		return false
	}
	l.gathering = true
	if t.gatherers++; t.gatherers == 1 {
		t.flushDue = now + holdAtMost
		t.setAlarm()
	}
	return true
}

func (l *Link) stopGathering() {
	t := l.transport
	if !l.gathering {
		return
	}
	l.gathering = false
	if t.gatherers--; t.gatherers == 0 {
		t.flushDue = never
		t.setAlarm()
	}
}

func (l *Link) reserve(bytes int) bool {
	block, err := l.transport.heap.Alloc(int64(bytes), ledger.Transport)
	if err != nil {
		l.fail(err)
		return false
	}
	l.block, l.pending = block, block[:0]
	return true
}

// flush writes what is pending, and says whether any of it went.
func (l *Link) flush() bool {
	written := l.write(l.pending, nil)
	l.stopGathering()
	if l.pending = l.pending[written:]; len(l.pending) == 0 {
		l.freeBlock()
	}
	l.lastWrite = l.transport.now()
	return written > 0
}

func (l *Link) freeBlock() {
	if l.block != nil {
		l.transport.heap.Free(l.block, ledger.Transport)
	}
	l.block, l.pending = nil, nil
}

// dropOutbox forgets what a failed link had to send.
func (l *Link) dropOutbox() {
	l.stopGathering()
	l.freeBlock()
	l.setStalled(false)
	l.rewatch()
}

func (l *Link) setStalled(stalled bool) {
	if stalled == l.stalled {
		return
	}
	if l.stalled = stalled; stalled {
		l.transport.stalled++
	} else {
		l.transport.stalled--
	}
	l.rewatch()
}

// SetBlocked implements transport.Link.
func (l *Link) SetBlocked(blocked bool) {
	l.blocked = blocked
	l.rewatch()
}
