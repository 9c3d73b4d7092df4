package shm

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"tallympi/runtime/datatype"
	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/wire"
)

// framesPerPoll keeps one busy link from starving the others.
const framesPerPoll = 128

// Link is a ring each way between two processes of one host.
// Frames can be written at once; the peer reads them when it has had our greeting.
type Link struct {
	reader *Reader
	writer *Writer

	transport *Transport
	peer      wire.Process
	socket    *unix.SockaddrUnix
	greeted   bool // our greeting has been sent
	err       error

	outbound    memory.Region
	borrowed    int    // chunks of the pool
	urgentUntil uint64 // the position after the last urgent frame
	blocked     bool

	// What Chase last saw of the two rings, summed, and whether it has knocked since that changed.
	lastSeen uint64
	knocked  bool

	remote
}

// outbound is the part of the sender's segment that a link owns.
type outbound struct {
	ring   ring
	_      [128]byte
	writer Writer
	reader Reader
}

func (t *Transport) newLink(peer wire.Process, socket string) (*Link, error) {
	region, err := t.segment.Alloc(memory.SizeOf[outbound](), ledger.Transport)
	if err != nil {
		return nil, err
	}
	memory.Touch(region.Bytes)
	out := memory.As[outbound](region.Bytes)
	out.writer = Writer{Cells: &out.ring.cells[0], Consumed: &out.ring.consumed, Limit: RingCells}
	link := &Link{transport: t, peer: peer, socket: socketAddress(socket), outbound: region, writer: &out.writer, reader: &out.reader}
	link.segment = -1
	link.greet()
	return link, nil
}

// Ends returns the two ends for the express lane, or nil while the link is not ready.
func (l *Link) Ends() (*Writer, *Reader) {
	if !l.Ready() {
		return nil, nil
	}
	return l.writer, l.reader
}

// Send implements transport.Link.
func (l *Link) Send(header *wire.Header, body *datatype.Buffer, from, to int64) (int64, bool) {
	length := to - from
	if length > MaxInline {
		if l.writer.reserve(1) == nil {
			return 0, false
		}
		if from == 0 {
			l.transport.pool.collect() // so that each message uses the same few chunks, which are still in cache
		}
		if chunk, ok := l.transport.pool.lend(l); ok {
			length = min(length, fragment(to))
			body.Pack(l.transport.pool.chunks[chunk][:length], from)
			l.publish(l.writer.reserve(1), header, length, chunk+1, 1)
			return length, true
		}
		if l.borrowed > 0 {
			return 0, false // the peer frees one as it reads
		}
		length = MaxInline
	}
	cells := cellsFor(length)
	frame := l.writer.reserve(cells)
	if frame == nil {
		return 0, false
	}
	if length > 0 {
		body.Pack(frame.inline(length), from)
	}
	l.publish(frame, header, length, 0, cells)
	return length, true
}

func (l *Link) publish(frame *Frame, header *wire.Header, length int64, chunk int, cells uint64) {
	frame.Length, frame.Chunk, frame.Header = uint16(length), uint16(chunk), *header
	l.writer.publish(frame, cells)
	if header.Flags&wire.Urgent != 0 {
		l.urgentUntil = l.writer.Head
	}
}

// SetBlocked implements transport.Link.
func (l *Link) SetBlocked(blocked bool) {
	if blocked == l.blocked {
		return
	}
	l.blocked = blocked
	var flag uint32
	if blocked {
		flag = 1
	}
	atomic.StoreUint32(&memory.As[ring](l.outbound.Bytes).blocked, flag)
}

// Poll implements transport.Link.
func (l *Link) Poll(sink transport.Sink) bool {
	if !l.Ready() || l.reader.peek() == nil {
		return false
	}
	return l.read(sink, framesPerPoll)
}

// Drain passes on every frame that has arrived so far.
func (l *Link) Drain(sink transport.Sink) { l.read(sink, RingCells) }

func (l *Link) read(sink transport.Sink, frames int) bool {
	start := l.reader.Tail
	for range frames {
		frame := l.reader.peek()
		if frame == nil {
			break
		}
		payload, cells := l.payloadOf(frame)
		if cells == 0 || !sink.Deliver(&frame.Header, payload) {
			break
		}
		l.reader.consume(cells)
	}
	if l.reader.Tail == start {
		return false
	}
	if atomic.LoadUint32(l.reader.Blocked) != 0 {
		l.writer.Bell.Ring()
	}
	return true
}

// payloadOf returns 0 cells for a frame that cannot be read, and fails the link.
func (l *Link) payloadOf(frame *Frame) (payload []byte, cells uint64) {
	length, chunk := int64(frame.Length), int(frame.Chunk)
	if chunk == 0 && length <= MaxInline {
		return frame.inline(length), cellsFor(length)
	}
	if chunk == 0 || chunk > poolChunks || length > chunkBytes {
		l.fail(fmt.Errorf("its ring is corrupt: a frame has %d bytes in chunk %d", length, chunk))
		return nil, 0
	}
	if l.pool == nil {
		if l.fail(l.mapPool()); l.pool == nil {
			return nil, 0
		}
	}
	return memory.As[chunks](l.pool)[chunk-1][:length], 1
}

// Chase implements transport.Link.
func (l *Link) Chase() bool {
	if !l.Ready() || !l.greeted {
		l.greet()
		return l.err == nil
	}
	consumed := l.writer.Limit - RingCells
	if consumed < l.urgentUntil || l.blocked {
		consumed = atomic.LoadUint64(l.writer.Consumed)
		l.writer.Limit = consumed + RingCells
	}
	if consumed >= l.urgentUntil && !l.blocked && atomic.LoadUint32(l.reader.Blocked) == 0 {
		return false
	}
	switch seen := consumed + l.reader.Tail + 1; {
	case seen != l.lastSeen:
		l.lastSeen, l.knocked = seen, false
	case !l.writer.Bell.Away():
		l.writer.Bell.Ring()
	case !l.knocked:
		l.knocked = l.knock()
	}
	return true
}

// Flushed implements transport.Link.
func (l *Link) Flushed() bool { return l.greeted || l.err != nil }

// Traffic implements transport.Link.
func (l *Link) Traffic() (sent, consumed uint64) { return l.writer.Head, l.reader.Tail }

// Probe implements transport.Link.
func (l *Link) Probe() { l.knock() }

// knock wakes the peer's helper with a connection that carries nothing.
func (l *Link) knock() bool {
	connection, err := dial(l.socket)
	if err == nil {
		_ = unix.Close(connection)
	} else if !isPassing(err) {
		l.fail(err)
	}
	return err == nil
}

func (l *Link) greet() {
	if l.greeted || l.err != nil {
		return
	}
	err := l.transport.sendGreeting(l)
	if l.greeted = err == nil; !l.greeted && !isPassing(err) {
		l.fail(err)
	}
}

func (l *Link) fail(err error) {
	if errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, unix.EPIPE) {
		err = errors.New("its process has ended")
	}
	if l.err == nil {
		l.err = err
	}
}

// Err implements transport.Link.
func (l *Link) Err() error { return l.err }

// Close implements transport.Link. The ring is freed once the peer has read it.
func (l *Link) Close() {
	l.writer.Bell = nil
	l.unmapAll()
	l.transport.retire(l)
}

func (l *Link) drained() bool { return atomic.LoadUint64(l.writer.Consumed) == l.writer.Head }
