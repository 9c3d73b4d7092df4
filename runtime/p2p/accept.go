package p2p

import "tallympi/runtime/wire"

// accept fetches a matched offer's bytes from start onwards into a receive, in the way that copies least:
//
//	this rank can read the source      it copies, once, and shares the work with a sender that is free (direct.go)
//	the destination is in the arena    the sender copies, once
//	neither                            both copy, in a pipeline through the link
func (p *peer) accept(r *Request, offer wire.OfferBody, start int64) {
	e := p.engine
	r.peer, r.stage, r.partner, r.cursor, r.pullFrom = p, stageArriving, offer.Send, 0, 0
	r.owesRelease = r.last
	if p.link == nil {
		if err := p.connect(); err != nil {
			r.err = err
			e.finish(r)
			return
		}
	}
	if r.end == 0 {
		p.arrived(r)
		return
	}
	var landing int64
	if p.local != nil && p.local.Ready() {
		if p.fetchDirectly(r, offer, start) {
			return
		}
		landing = e.landingOf(r)
	}

	flags := wire.Urgent
	if r.last {
		flags, r.owesRelease = flags|wire.Final, false
	}
	tell(p, wire.To(offer.Send, wire.Accept, flags), wire.AcceptBody{Receive: e.name(r), From: start, To: start + r.end, Landing: landing})
	// A sender that was given a landing place may write to it at any time, so then only it can finish the receive.
	if landing == 0 && offer.AddressOf(start) != 0 && p.local != nil && e.kernel != kernelNever {
		r.pullFrom = offer.AddressOf(start)
		p.pullable.push(&r.queue)
	}
}

// landingOf returns the offset of a receive's buffer in this rank's segment, or 0 if it lies elsewhere.
func (e *Engine) landingOf(r *Request) int64 {
	if data, contiguous := r.buffer.Contiguous(); contiguous {
		if offset, shared := e.arena.Locate(data[:r.end]); shared {
			return offset
		}
	}
	return 0
}

func (p *peer) onData(token wire.Token, payload []byte) {
	r := p.addressee(token, stageArriving)
	if r == nil {
		return
	}
	if int64(len(payload)) > r.end-r.cursor {
		p.violation("%d bytes where %d were asked for", len(payload), r.end-r.cursor)
		return
	}
	r.buffer.Unpack(payload, r.cursor)
	if r.cursor += int64(len(payload)); r.cursor == r.end {
		p.arrived(r)
	}
}

func (p *peer) arrived(r *Request) {
	if r.owesRelease {
		p.signal(r.partner, wire.Release)
	}
	p.engine.finish(r)
}

// pullStalled has the kernel copy the data of accepted offers whose sender has gone away.
// That may be slower than the pipeline, but costs the sender's computation nothing.
func (p *peer) pullStalled() {
	r := p.pullable.first()
	if r == nil {
		return
	}
	if seen := uint64(r.token) + uint64(r.cursor); seen != p.lastPullSeen {
		p.lastPullSeen = seen
		return
	}
	for ; r != nil && p.local.Ready() && p.local.Bell().Away(); r = p.pullable.first() {
		r.queue.unlist()
		p.pull(r)
	}
}

func (p *peer) pull(r *Request) {
	data, contiguous := r.buffer.Contiguous()
	if !contiguous || !p.local.Pull(data[r.cursor:r.end], r.pullFrom+uint64(r.cursor)) {
		return
	}
	// The sender may have come back, sent the rest, and reused its buffer while the kernel read it.
	// In that case all its frames are in the ring by now, and they overwrite what was pulled.
	token := r.token
	p.drain()
	if r.token == token {
		r.owesRelease = r.last
		p.arrived(r)
	}
}
