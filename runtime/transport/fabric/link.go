package fabric

import (
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"tallympi/runtime/datatype"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/transport/tcp"
	"tallympi/runtime/wire"
)

// hello is the one frame that each end sends on the TCP link.
type hello struct {
	Token     uint64 // random; packets that lack it are dropped
	SlotBytes int64
	Window    int64 // how many packets may be unacknowledged, which bounds what the provider has to buffer
	Name      [nameBytes]byte
}

type mode uint8

const (
	opening mode = iota
	overTCP
	overFabric
)

// Link is a pair of ranks' packets.
type Link struct {
	transport *Transport
	control   *tcp.Link
	foreign   bool
	mode      mode
	token     uint64
	greeted   bool
	theirs    hello  // its token is 0 until it has come
	address   uint64 // in the port's table, in mode overFabric

	sent, consumed     uint32
	acknowledged, told uint16 // the peer's latest Consumed, and ours
	inbox              []int  // slots
	underWay           int    // sends and reads
	busySince          time.Duration
	blocked            bool
	lending            lending
	borrowed           borrowing

	saidGoodbye, heardGoodbye, closed bool
	err                               error
}

func (t *Transport) newLink(peer wire.Process, control transport.Link) *Link {
	l := &Link{transport: t, control: control.(*tcp.Link), foreign: peer.Job != t.options.Self.Job}
	for l.token == 0 {
		rand.Read(memory.BytesOf(&l.token))
	}
	t.links[l.token] = l
	t.overTCP++
	t.setTick(busyTick)
	return l
}

// open takes the link as far as it can go towards its mode, and says whether it got there.
func (l *Link) open() bool {
	t := l.transport
	if same, known := l.control.SameFabric(); !same {
		if known {
			l.mode = overTCP
		}
		return known
	}
	if !l.greeted {
		mine := hello{Token: l.token, SlotBytes: t.pool.slotBytes, Window: t.pool.window()}
		copy(mine.Name[:], t.port.name())
		body := datatype.Bytes(memory.BytesOf(&mine))
		_, l.greeted = l.control.Send(&wire.Header{Kind: wire.Note}, &body, 0, body.Size())
	}
	if l.control.Poll(l); !l.greeted || l.theirs.Token == 0 || l.err != nil || len(t.pool.idle) == 0 {
		return false
	}
	name := t.pool.room(t.pool.idle[0])
	copy(name, l.theirs.Name[:])
	var err error
	if l.address, err = t.port.insert(name); err != nil {
		l.failed("adding its address", err)
		return false
	}
	l.mode = overFabric
	t.overTCP--
	return true
}

// Deliver takes the frames of the TCP link.
func (l *Link) Deliver(_ *wire.Header, payload []byte) bool {
	theirs := memory.BytesOf(&l.theirs)
	if l.theirs.Token != 0 || copy(theirs, payload) != len(theirs) || l.theirs.SlotBytes < leastSlotBytes || l.theirs.Window < 1 {
		l.fail(errors.New("it sent a damaged fabric address"))
	}
	return true
}

// watchControl notices the peer's end, after all that it sent before.
func (l *Link) watchControl() {
	if l.control.Poll(l); l.err == nil && l.control.Err() != nil {
		l.transport.Survey()
		l.fail(l.control.Err())
	}
}

func (l *Link) failed(operation string, err error) {
	l.fail(fmt.Errorf("%s with host %s over libfabric (%v) has failed: %w", operation, l.control.Host(), l.transport.chosen, err))
}

func (l *Link) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// Err implements transport.Link. After both goodbyes, a peer that goes is no loss.
func (l *Link) Err() error {
	switch {
	case l.saidGoodbye && l.heardGoodbye:
		return nil
	case l.err == nil && l.mode != overFabric:
		return l.control.Err()
	}
	return l.err
}

// SetBlocked implements transport.Link.
func (l *Link) SetBlocked(blocked bool) {
	if l.blocked = blocked; l.mode == overTCP {
		l.control.SetBlocked(blocked)
	}
}

// Chase implements transport.Link.
func (l *Link) Chase() bool {
	l.transport.chores()
	return false
}

// Flushed implements transport.Link.
func (l *Link) Flushed() bool {
	if l.mode != overFabric {
		return l.control.Flushed()
	}
	return l.err != nil || l.underWay == 0 && l.borrowed.answer == whole
}

// Traffic implements transport.Link.
func (l *Link) Traffic() (sent, consumed uint64) {
	switch {
	case l.mode == overTCP:
		return l.control.Traffic()
	case l.mode == opening || l.busySince != 0:
		return uint64(l.sent) + 1, uint64(l.consumed)
	}
	return uint64(l.sent), uint64(l.consumed)
}

// Probe implements transport.Link. The TCP link tells by itself.
func (l *Link) Probe() {}

// Close implements transport.Link.
func (l *Link) Close() {
	t := l.transport
	if l.control.Close(); l.mode != overFabric {
		t.overTCP--
	}
	if delete(t.links, l.token); len(t.links) == 0 {
		t.setTick(0)
	}
	if l.lending.data != nil && l.lending.answer == whole {
		l.endLoan(declined)
	}
	t.pool.unposted = append(t.pool.unposted, l.inbox...)
	l.closed, l.inbox, l.err = true, nil, errClosed
	l.retireIfIdle()
}

var errClosed = errors.New("the link is closed")

// retireIfIdle frees what a closed link's operations still needed.
func (l *Link) retireIfIdle() {
	if !l.closed || l.underWay > 0 || l.mode != overFabric {
		return
	}
	if l.borrowed.into != nil {
		l.transport.unpin(l.borrowed.into, l.borrowed.region)
	}
	l.transport.port.remove(l.address)
}
