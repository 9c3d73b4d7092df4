package p2p

import (
	"unsafe"

	"tallympi/runtime/datatype"
	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/transport/shm"
	"tallympi/runtime/wire"
)

const (
	// MaxSubmissions is how many receives the lane can queue before the engine must take them.
	MaxSubmissions = 128
	// CachedComms is how many communicators the lane can know at once.
	CachedComms = 64
)

// Lane is the state that the engine shares with the express lane, which serves calls that need no decision
// without entering Go. It lies outside the Go heap, and only the engine's owner touches it.
type Lane struct {
	Bell    *transport.Doorbell // this rank's, or nil while the lane is shut
	Routes  *Route              // one for each rank of the job
	Tickets *Ticket             // one for each request slot

	RouteCount  uint32
	TicketCount uint32
	FreeTicket  uint32 // the first of the chain through Ticket.Next, or NoTicket
	Live        uint32 // tickets in use
	MaxSend     uint32 // the largest message that the lane may send
	Offers      uint32 // messages whose senders wait for a receive, which therefore must not be put off
	Submitted   uint32
	Tasks       uint32 // unfinished ones, which only Go can advance

	// The lane's caller fills these three, as it alone knows what a handle means.
	ItemBytes   [256]uint8           // of the contiguous predefined datatypes, by the low byte of their handles
	ItemFormats [256]datatype.Format // of those that are real or integer numbers
	Comms       [CachedComms]Comm    // by handle, modulo their number

	Submissions [MaxSubmissions]Submission
}

// Comm is what the lane knows of a communicator.
type Comm struct {
	Handle        uint64 // 0 if the place is empty
	Context       wire.Context
	Rank, Size    int32
	PeerCount     uint32
	First, Stride wire.PeerID // rank r is the peer First + r*Stride, unless there is a Table
	_             uint32
	Table         *wire.PeerID // the communicator keeps it alive
	Seat          *byte        // likewise: its coll.Seat, or nil
}

// Route is what it takes to send to one peer.
type Route struct {
	Writer *shm.Writer // nil unless the link is shared memory, ready, and has no backlog
	Credit int64
}

// Submission is a receive of contiguous bytes that is yet to be posted.
type Submission struct {
	Envelope wire.Envelope
	Buffer   *byte
	Bytes    int64
	Site     uintptr
	Slot     uint32
	Owner    uint32
}

// Ticket is the part of a request that the lane sees.
type Ticket struct {
	Handle uint32 // of the request that has the slot, or will have it next
	State  TicketState
	Next   uint32
	_      uint32
	Source int32
	Tag    int32
	Bytes  int64
}

// TicketState says how far a request has come.
type TicketState uint32

// The states of a ticket.
const (
	TicketFree TicketState = iota
	TicketInactive
	TicketPending
	TicketDone
	TicketCollectable // done, and freeing the ticket is all that is left to do
)

// NoTicket ends the chain of free tickets.
const NoTicket = ^uint32(0)

func (e *Engine) openLane() error {
	routes := int64(len(e.options.Hosts))
	routesAt := memory.RoundUp(memory.SizeOf[Lane](), shm.CellBytes)
	ticketsAt := memory.RoundUp(routesAt+routes*memory.SizeOf[Route](), memory.PageSize())
	pages, err := memory.Map(ticketsAt + MaxRequests*memory.SizeOf[Ticket]())
	if err != nil {
		return err
	}
	memory.Touch(pages[:routesAt])
	e.ledger.Add(ledger.Queues, ticketsAt)
	e.pages[1] = pages
	e.peers.routes = memory.AsSlice[Route](pages[routesAt:])[:routes]
	e.requests.tickets = memory.AsSlice[Ticket](pages[ticketsAt:])
	e.lane = memory.As[Lane](pages)
	*e.lane = Lane{
		Routes: &e.peers.routes[0], RouteCount: uint32(routes),
		Tickets: &e.requests.tickets[0], FreeTicket: NoTicket,
		MaxSend: uint32(min(shm.MaxInline, e.options.Settings.EagerLimit)),
	}
	if e.options.Settings.ExpressLane && e.options.Biased {
		e.lane.Bell = e.gate.bell
	}
	return e.growRequests()
}

// Lane returns the state to share with the express lane. It is valid until Close.
func (e *Engine) Lane() *Lane { return e.lane }

// ShutLane makes all calls come to Go from now on.
func (e *Engine) ShutLane() { e.lane.Bell = nil }

// postSubmitted posts the lane's receives. Every owner does so first, which keeps them in order.
func (e *Engine) postSubmitted() {
	for i := range e.lane.Submissions[:e.lane.Submitted] {
		s := &e.lane.Submissions[i]
		r := e.requests.at(s.Slot)
		r.kind, r.envelope, r.Owner, r.Site = KindReceive, s.Envelope, s.Owner, s.Site
		r.buffer = datatype.Bytes(unsafe.Slice(s.Buffer, s.Bytes))
		e.postReceive(r)
	}
	e.lane.Submitted = 0
}
