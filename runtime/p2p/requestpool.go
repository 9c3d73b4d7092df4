package p2p

import (
	"iter"
	"slices"
	"time"

	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/mpierr"
	"tallympi/runtime/wire"
)

// A request's handle is RequestKind, a generation, and a slot.
const (
	RequestKind    = 0xC0000000
	MaxRequests    = 1 << 22
	GenerationStep = MaxRequests
)

const (
	slabRequests = 256
	keptSlabs    = 32 // more are given up when a burst is over
	trimInterval = time.Second
)

// requestPool holds a Request and a Ticket for each slot. A Request whose ticket is free or collectable
// holds nothing, so the express lane can take and return the ticket alone.
type requestPool struct {
	slabs    []*[slabRequests]Request
	tickets  []Ticket
	serial   uint32 // of the last token
	nextTrim time.Duration
	trimDue  bool
}

func (p *requestPool) at(slot uint32) *Request { return &p.slabs[slot/slabRequests][slot%slabRequests] }

func slabBytes() int64 { return slabRequests * (memory.SizeOf[Request]() + memory.SizeOf[Ticket]()) }

// Request returns the request with a handle, or nil if the handle is stale.
func (e *Engine) Request(handle uint32) *Request {
	if r := e.Unfinished(handle); r != nil && !r.detached {
		return r
	}
	return nil
}

// Unfinished is Request, but also finds a request that was freed while pending.
func (e *Engine) Unfinished(handle uint32) *Request {
	slot := handle % MaxRequests
	if slot >= e.lane.TicketCount {
		return nil
	}
	r := e.requests.at(slot)
	if r.ticket.Handle != handle || r.ticket.State == TicketFree {
		return nil
	}
	return r
}

// Requests yields the live requests, the library's own and the freed but pending ones too.
func (e *Engine) Requests() iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		for slot := uint32(0); slot < e.lane.TicketCount && e.lane.Live > 0; slot++ {
			if e.requests.tickets[slot].State != TicketFree && !yield(e.requests.at(slot)) {
				return
			}
		}
	}
}

func (e *Engine) newRequest(kind Kind) (*Request, error) {
	if e.lane.FreeTicket == NoTicket {
		if err := e.growRequests(); err != nil {
			return nil, err
		}
	}
	r := e.requests.at(e.lane.FreeTicket)
	e.lane.FreeTicket = r.ticket.Next
	e.lane.Live++
	r.ticket.State = TicketPending
	r.kind, r.Owner, r.Site = kind, 0, 0
	return r, nil
}

func (e *Engine) freeTicket(t *Ticket) {
	t.Handle = (t.Handle + GenerationStep) | RequestKind
	t.State = TicketFree
	t.Next, e.lane.FreeTicket = e.lane.FreeTicket, t.Handle%MaxRequests
	e.lane.Live--
}

// name gives a request a fresh token, by which a peer's frames find it until it completes.
func (e *Engine) name(r *Request) wire.Token {
	e.requests.serial = e.requests.serial%(1<<31) + 1
	r.token = wire.Token(e.requests.serial)<<32 | wire.Token(r.ticket.Handle%MaxRequests)
	return r.token
}

// named returns the request with a token, or nil.
func (e *Engine) named(token wire.Token) *Request {
	if slot := uint32(token); token != 0 && slot < e.lane.TicketCount && e.requests.at(slot).token == token {
		return e.requests.at(slot)
	}
	return nil
}

func (e *Engine) growRequests() error {
	first := e.lane.TicketCount
	if first == MaxRequests {
		return mpierr.New(mpierr.NoMem, "%d requests are live, which is the limit; complete or free some", MaxRequests)
	}
	slab := new([slabRequests]Request)
	for i := range slices.Backward(slab[:]) {
		r, slot := &slab[i], first+uint32(i)
		r.engine, r.ticket, r.queue.owner = e, &e.requests.tickets[slot], r
		*r.ticket = Ticket{Handle: RequestKind | slot, Next: e.lane.FreeTicket}
		e.lane.FreeTicket = slot
	}
	e.requests.slabs = append(e.requests.slabs, slab)
	e.lane.TicketCount += slabRequests
	e.ledger.Adjust(ledger.Queues, 0, slabBytes())
	if len(e.requests.slabs) > keptSlabs {
		e.lane.TrimBelow = keptSlabs * slabRequests / 2
	}
	return nil
}

// trimRequestsSoon trims the pool when a burst is over. If bursts follow each other closely,
// it leaves that to the helper, so that each does not pay for its pages again.
func (e *Engine) trimRequestsSoon() {
	if e.lane.Live >= e.lane.TrimBelow {
		return
	}
	e.lane.TrimBelow, e.requests.trimDue = 0, true
	if !e.trimRequestsIfDue() {
		e.helper.poke()
	}
}

// trimRequestsIfDue returns false if it must be called again later.
func (e *Engine) trimRequestsIfDue() bool {
	pool := &e.requests
	if !pool.trimDue {
		return true
	}
	if e.now() < pool.nextTrim {
		return false
	}
	pool.trimDue, pool.nextTrim = false, e.now()+trimInterval

	count := e.lane.TicketCount
	for count > keptSlabs*slabRequests && pool.tickets[count-1].State == TicketFree {
		count--
	}
	slabs := int(count+slabRequests-1) / slabRequests
	for _, slab := range pool.slabs[slabs:] {
		memory.Abandon(slab[:])
		e.ledger.Adjust(ledger.Queues, 0, -slabBytes())
	}
	memory.Abandon(pool.tickets[slabs*slabRequests : e.lane.TicketCount])
	pool.slabs = slices.Delete(pool.slabs, slabs, len(pool.slabs))
	if slabs > keptSlabs {
		e.lane.TrimBelow = (e.lane.Live + 1) / 2
	}

	e.lane.TicketCount, e.lane.FreeTicket = uint32(slabs*slabRequests), NoTicket
	for slot := range slices.Backward(pool.tickets[:e.lane.TicketCount]) {
		if t := &pool.tickets[slot]; t.State == TicketFree {
			t.Next, e.lane.FreeTicket = e.lane.FreeTicket, uint32(slot)
		}
	}
	return true
}
