package p2p

import "tallympi/runtime/wire"

// leastSplit is the size from which two ranks copy a message faster than one, despite the extra frames.
const leastSplit = 32 << 10

// accept fetches a matched offer's bytes from start onwards into a receive, in the way that copies least:
//
//	source in the arena   destination in the arena   who copies
//	no                    no                         both, in a pipeline through the link
//	yes                   no                         the receiver, once
//	no                    yes                        the sender, once
//	yes                   yes                        each a half, once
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
	source, landing := p.sharedEnds(r, offer, start)
	if source != nil && (landing == 0 || r.end < leastSplit || p.local.Bell().Away() || e.options.Crowded) {
		r.buffer.Unpack(source, 0)
		r.cursor = r.end
	}
	if r.cursor == r.end {
		p.arrived(r)
		return
	}

	flags := wire.Urgent
	switch {
	case source != nil:
		r.cursor = r.end / 2 &^ 63
		landing += r.cursor
	case r.last:
		flags, r.owesRelease = flags|wire.Final, false
	}
	tell(p, wire.To(offer.Send, wire.Accept, flags),
		wire.AcceptBody{Receive: e.name(r), From: start + r.cursor, To: start + r.end, Landing: landing})
	if source != nil {
		r.buffer.Unpack(source[:r.cursor], 0)
	}
	// A sender that was given a landing place may write to it at any time, so then only it can finish the receive.
	if landing == 0 && offer.Address != 0 && p.local != nil && e.options.Settings.KernelCopy {
		r.pullFrom = offer.Address + uint64(start)
		p.pullable.push(&r.queue)
	}
}

// sharedEnds returns the sender's bytes if this rank can map them, and the buffer's offset if the sender can map that.
func (p *peer) sharedEnds(r *Request, offer wire.OfferBody, start int64) (source []byte, landing int64) {
	if p.local == nil || !p.local.Ready() || r.end == 0 {
		return nil, 0
	}
	if offer.Shared != 0 {
		source = p.local.View(offer.Shared+start, r.end)
	}
	if data, contiguous := r.buffer.Contiguous(); contiguous {
		if offset, shared := p.engine.arena.Locate(data[:r.end]); shared {
			landing = offset
		}
	}
	return source, landing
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
// That is slower than the pipeline, but costs the sender's computation nothing.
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
