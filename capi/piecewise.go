package main

import (
	"tallympi/capi/abi"
	"tallympi/runtime/comm"
	"tallympi/runtime/datatype"
	"tallympi/runtime/mpierr"
	"tallympi/runtime/p2p"
)

func init() { onStop(dropMatches) }

// dropMatches discards the messages of receives that have no buffer, now or when they match, so that their senders finish.
func dropMatches() {
	for r := range engine.Requests() {
		if r.Kind() == p2p.KindMatch {
			r.Free()
		}
	}
}

func tallyImatch(c *call, source, tag int32, on *entry[comm.Comm]) (handle, error) {
	wanted, err := wantedFrom(source, tag, on)
	if err != nil {
		return 0, err
	}
	r, err := engine.Imatch(wanted)
	return issue(c, on.handle, r, err)
}

func tallyMatchMessage(c *call, r *p2p.Request, st *status) (handle, error) {
	switch {
	case r.Kind() != p2p.KindMatch:
		return 0, blamed(c, r.Owner, mpierr.New(mpierr.Request, "the request does not come from Tally_Imatch"))
	case !r.Done():
		return 0, blamed(c, r.Owner, mpierr.New(mpierr.Request, "no message has matched the request yet"))
	}
	st.set(r.Status())
	m := r.Message()
	if m == nil {
		return abi.MessageNull, blamed(c, r.Owner, r.Err())
	}
	m.Owner = r.Owner
	h, err := messages.add(c, m)
	if err != nil {
		engine.Discard(m)
	}
	return h, blamed(c, r.Owner, err)
}

func tallyIread(c *call, buf datatype.Buffer, e *entry[p2p.Message]) (handle, error) {
	owner, last := handle(e.object.Owner), buf.Size() >= e.object.Unread()
	c.blame(owner)
	r, err := engine.Read(e.object, buf)
	if err == nil && last {
		err = messages.remove(e)
	}
	return issue(c, owner, r, err)
}

func tallyDiscard(e *entry[p2p.Message]) error {
	engine.Discard(e.object)
	return messages.remove(e)
}
