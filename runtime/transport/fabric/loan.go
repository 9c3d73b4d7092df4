package fabric

import (
	"tallympi/runtime/datatype"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/wire"
)

// leastLoan is the size from which registering memory at both ends, and two more packets, cost less than two copies.
const leastLoan = 128 << 10

// loan is memory of the sender that the receiver may read.
type loan struct {
	Base, Key uint64
	Bytes     int64
}

// lending is the one loan that a link can have out. To the engine it is a frame that finds no room until it has been read.
type lending struct {
	data    []byte
	region  region
	answer  packetKind // whole until there is one
	refused wire.Token // the receive that has declined a loan, and gets no other
}

// borrowing is the loan that a link reads. Later packets wait for it.
type borrowing struct {
	into   []byte
	region region
	done   bool
	answer packetKind // that is yet to be sent, or whole
}

// lend says whether a Data frame goes as a loan, and returns its length once that is over.
// The engine sends one range at a time, and offers the same frame until it is taken.
func (l *Link) lend(header *wire.Header, body *datatype.Buffer, from, to int64) (taken int64, lends bool) {
	t, out := l.transport, &l.lending
	if out.data != nil {
		answer, taken := out.answer, int64(len(out.data))
		if answer == whole {
			return 0, true
		}
		if *out = (lending{}); answer == declined {
			out.refused = header.Token()
		}
		return taken, answer == returned
	}
	// A peer of another job could be lost, and its request ended, while the provider still writes to the program's buffer.
	data, contiguous := body.Contiguous()
	length := min(to-from, t.port.mostBytes(), (t.pool.budget-t.pool.pinned)/2)
	if !contiguous || length < leastLoan || l.foreign || out.refused == header.Token() {
		return 0, false
	}
	room := l.room()
	if room == nil {
		return 0, true
	}
	data = data[from : from+length]
	r, pinned := t.pin(data, true)
	if !pinned {
		out.refused = header.Token()
		return 0, false
	}
	if *memory.As[loan](room) = (loan{r.base, r.key, length}); l.send(lent, header, memory.SizeOf[loan]()) {
		out.data, out.region = data, r
	} else {
		t.unpin(data, r)
	}
	return 0, true
}

func (l *Link) endLoan(answer packetKind) {
	l.transport.unpin(l.lending.data, l.lending.region)
	l.lending.answer = answer
}

// borrow reads a loan into its place. It returns false until that is over, and declines what it would have to wait for.
func (l *Link) borrow(header *wire.Header, from loan, sink transport.Sink) bool {
	t, in := l.transport, &l.borrowed
	if in.into != nil {
		if !in.done || l.err != nil {
			return false
		}
		t.unpin(in.into, in.region)
		sink.Deliver(header, in.into)
		*in = borrowing{answer: returned}
		return true
	}
	*in = borrowing{answer: declined}
	var into []byte
	if lander, ok := sink.(transport.Lander); ok && header.Kind == wire.Data && !l.foreign {
		into = lander.Landing(header)
	}
	if from.Bytes <= 0 || from.Bytes > int64(len(into)) || !l.hasSlot() {
		return true
	}
	into = into[:from.Bytes]
	r, pinned := t.pin(into, false)
	if !pinned {
		return true
	}
	if !l.started("a read", t.port.read(t.pool.idle[len(t.pool.idle)-1], into, r, l.address, from)) {
		t.unpin(into, r)
		return true
	}
	l.occupy(true)
	*in = borrowing{into: into, region: r}
	return false
}

// answerLoan says whether it sent anything.
func (l *Link) answerLoan() bool {
	if l.borrowed.answer == whole || l.room() == nil || !l.send(l.borrowed.answer, &wire.Header{}, 0) {
		return false
	}
	l.borrowed.answer = whole
	return true
}
