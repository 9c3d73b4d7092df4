package fabric

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"tallympi/runtime/datatype"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/wire"
)

// head starts each packet.
type head struct {
	Token    uint64
	Sequence uint32 // packets are matched in order, but may complete out of it
	Consumed uint16 // the low bits of how many packets the sender has taken
	Kind     packetKind
	Header   wire.Header
}

const headBytes = 40

type packetKind uint16

const (
	whole    packetKind = iota // the rest is the frame's payload
	lent                       // the rest is a loan, which says where the payload is
	returned                   // the loan was read
	declined                   // the loan was not: the sender copies
	receipt                    // nothing but Consumed; it has no place in the sequence
)

// Send implements transport.Link.
func (l *Link) Send(header *wire.Header, body *datatype.Buffer, from, to int64) (int64, bool) {
	switch {
	case l.mode == overTCP:
		return l.control.Send(header, body, from, to)
	case l.mode == opening:
		return 0, false
	case header.Kind == wire.Data:
		if taken, lending := l.lend(header, body, from, to); lending {
			return taken, taken > 0
		}
	}
	room := l.room()
	if room == nil {
		return 0, false
	}
	length := min(to-from, int64(len(room)))
	if body.Pack(room[:length], from); !l.send(whole, header, length) {
		return 0, false
	}
	l.saidGoodbye = header.Kind == wire.Goodbye
	return length, true
}

// hasSlot gives one link only half of the sending slots, as its peer may be stopped.
func (l *Link) hasSlot() bool {
	p := &l.transport.pool
	return len(p.idle) > 0 && l.underWay < len(p.slots)/4 && l.err == nil
}

// room returns where the next packet's payload goes, or nil.
func (l *Link) room() []byte {
	p := &l.transport.pool
	if !l.hasSlot() || int64(uint16(l.sent)-l.acknowledged) >= l.theirs.Window {
		return nil
	}
	return p.room(p.idle[len(p.idle)-1])[headBytes:min(p.slotBytes, l.theirs.SlotBytes, l.transport.port.mostBytes())]
}

// send sends what was put in the room. A process of another job may end as soon as its sends complete,
// so they complete only on delivery. The ranks of one job end together.
func (l *Link) send(kind packetKind, header *wire.Header, length int64) bool {
	t := l.transport
	slot := t.pool.idle[len(t.pool.idle)-1]
	packet, how := t.pool.room(slot)[:headBytes+length], queue
	*memory.As[head](packet) = head{Token: l.theirs.Token, Sequence: l.sent, Consumed: uint16(l.consumed), Kind: kind, Header: *header}
	if l.foreign {
		how = deliver
	} else if int64(len(packet)) <= t.port.injectBytes() {
		how = inject
	}
	if !l.started("a send", t.port.send(slot, packet, t.pool.region, l.address, how)) {
		return false
	}
	if l.told = uint16(l.consumed); kind != receipt {
		l.sent++
	}
	if how != inject {
		l.occupy(false)
	}
	return true
}

func (l *Link) started(operation string, err error) bool {
	switch {
	case err == nil:
		l.busySince, l.transport.stirred = 0, true
	case !errors.Is(err, errBusy):
		l.failed(operation, err)
	case l.busySince == 0:
		l.busySince = l.transport.now()
	case l.transport.now()-l.busySince > busyPatience*l.transport.options.Settings.TCPTimeout:
		l.failed(operation, fmt.Errorf("it was refused with FI_EAGAIN for %v", (l.transport.now()-l.busySince).Round(time.Second)))
	}
	return err == nil
}

func (l *Link) occupy(reads bool) {
	p := &l.transport.pool
	last := len(p.idle) - 1
	p.slots[p.idle[last]], p.idle = slot{link: l, reads: reads}, p.idle[:last]
	l.underWay++
}

// Poll implements transport.Link. The sink must take every frame.
func (l *Link) Poll(sink transport.Sink) (moved bool) {
	if l.mode == opening {
		moved = l.open()
	}
	if l.mode == overTCP {
		return l.control.Poll(sink) || moved
	}
	p := &l.transport.pool
	for l.mode == overFabric {
		i := slices.IndexFunc(l.inbox, func(slot int) bool { return memory.As[head](p.room(slot)).Sequence == l.consumed })
		if i < 0 || !l.take(p.room(l.inbox[i])[:p.slots[l.inbox[i]].bytes], sink) {
			break
		}
		p.unposted, l.inbox = append(p.unposted, l.inbox[i]), slices.Delete(l.inbox, i, i+1)
		l.consumed++
		moved = true
	}
	moved = l.answerLoan() || moved
	if int64(uint16(l.consumed)-l.told) >= p.window()/2 && !l.heardGoodbye && l.hasSlot() {
		l.send(receipt, &wire.Header{}, 0)
	}
	return moved
}

// arrive says whether it keeps a slot that has received a packet.
func (l *Link) arrive(slot int, h *head) bool {
	if int16(h.Consumed-l.acknowledged) > 0 {
		l.acknowledged = h.Consumed
	}
	if h.Kind == receipt {
		return false
	}
	if int64(h.Sequence-l.consumed) >= l.transport.pool.window() {
		l.fail(fmt.Errorf("it sent packet %d when packet %d was due", h.Sequence, l.consumed))
		return false
	}
	l.inbox = append(l.inbox, slot)
	return true
}

// take returns false to see the packet again.
func (l *Link) take(packet []byte, sink transport.Sink) bool {
	h, payload := memory.As[head](packet), packet[headBytes:]
	switch {
	case h.Kind == whole:
		l.heardGoodbye = h.Header.Kind == wire.Goodbye
		sink.Deliver(&h.Header, payload)
	case h.Kind == lent && int64(len(payload)) == memory.SizeOf[loan]():
		return l.borrow(&h.Header, *memory.As[loan](payload), sink)
	case (h.Kind == returned || h.Kind == declined) && l.lending.data != nil && l.lending.answer == whole:
		l.endLoan(h.Kind)
	default:
		l.fail(fmt.Errorf("it sent a packet of kind %d with %d bytes out of turn", h.Kind, len(payload)))
	}
	return true
}
