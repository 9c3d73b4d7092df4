package p2p

import "tallympi/runtime/wire"

// Probe waits for a message that a receive would match, and leaves it in the queue.
func (e *Engine) Probe(wanted wire.Envelope) *Message {
	if m := e.Find(wanted); m != nil {
		return m
	}
	// Threads probe at once, so each needs its own condition. They are pooled, as a condition escapes.
	var probe *probing
	if e.probes.count > 0 {
		probe = e.probes.pop()
	} else {
		probe = &probing{engine: e}
	}
	probe.wanted = wanted
	e.WaitUntil(probe)
	e.probes.push(probe)
	return e.Find(wanted)
}

// Iprobe returns the message that a receive would match now, or nil.
func (e *Engine) Iprobe(wanted wire.Envelope) *Message {
	if m := e.Find(wanted); m != nil {
		return m
	}
	e.Progress()
	return e.Find(wanted)
}

type probing struct {
	engine *Engine
	wanted wire.Envelope
}

func (p *probing) Done() bool { return p.engine.Find(p.wanted) != nil }
