package check

import (
	"fmt"
	"slices"
	"strings"

	"tallympi/runtime/check/report"
	"tallympi/runtime/coll"
	"tallympi/runtime/group"
	"tallympi/runtime/ledger"
	"tallympi/runtime/p2p"
	"tallympi/runtime/wire"
)

// view is a rank at one moment. Unlike the engine, it can be read at leisure.
type view struct {
	call      *Origin
	finalized bool
	meeting   *report.Meeting
	ledger    ledger.Ledger

	awaited, near, pending, unreceived piles
}

func (c *Checker) view() *view {
	v := &view{finalized: c.finalized, ledger: *c.Engine.Ledger()}
	for r := range c.Engine.Requests() {
		if !r.Done() && isProgramsOwn(r) {
			c.pileRequest(&v.pending, r)
		}
	}
	for m := range c.Engine.Unexpected() {
		if m.Envelope().Context.Channel() == wire.UserChannel {
			c.pileMessage(&v.unreceived, m)
		}
	}
	if origin := c.current(); c.finalized {
		v.call = &origin
	} else if c.Engine.Waiting() {
		v.call = &origin
		if on := c.Program.Subject(); !c.viewAwaited(v, origin.Call) && on != nil {
			v.meeting = c.meetingOf(on.Context(), on.Group(), on.Peers())
		}
	}
	return v
}

func isTransfer(r *p2p.Request) bool {
	return r.Kind() <= p2p.KindMatch && r.Envelope().Context.Channel() == wire.UserChannel
}

// isProgramsOwn leaves out the requests that the library makes for its own ends.
func isProgramsOwn(r *p2p.Request) bool {
	return isTransfer(r) || r.Kind() == p2p.KindOperation && r.Site != 0
}

// viewAwaited finds the requests or the message that a call waits for, and says whether it is such a call.
func (c *Checker) viewAwaited(v *view, call string) bool {
	if wanted, ok := c.Engine.Probing(); ok && wanted.Context.Channel() == wire.UserChannel {
		c.pileWanted(&v.awaited, wanted, Origin{})
		c.viewNear(v, []wire.Envelope{wanted})
		return true
	}
	var awaited []*p2p.Request
	switch r := c.Engine.Awaited(); {
	case r != nil && (isTransfer(r) || teamOf(r) != nil && r.Site != 0):
		awaited = append(awaited, r)
	case !waitsForRequests(call):
		return false
	default:
		for r := range c.Engine.Requests() {
			if !r.Done() && isProgramsOwn(r) {
				awaited = append(awaited, r)
			}
		}
	}
	var wanted []wire.Envelope
	for _, r := range awaited {
		if c.pileRequest(&v.awaited, r); isTransfer(r) && r.Kind() != p2p.KindSend && len(wanted) < mostPiles {
			wanted = append(wanted, r.Envelope())
		}
	}
	if len(awaited) == 1 && teamOf(awaited[0]) != nil {
		team := teamOf(awaited[0])
		local, peers := team.Groups()
		v.meeting = c.meetingOf(team.Context(), local, peers)
	}
	c.viewNear(v, wanted)
	return true
}

func teamOf(r *p2p.Request) *coll.Team {
	team, _ := coll.Behind(r)
	return team
}

func waitsForRequests(call string) bool {
	call = strings.ToLower(call)
	return strings.Contains(call, "wait") && !strings.Contains(call, "win") || strings.Contains(call, "buffer") ||
		strings.Contains(call, "finalize")
}

// viewNear finds the unreceived messages that miss a receive in just one of communicator, source and tag.
func (c *Checker) viewNear(v *view, wanted []wire.Envelope) {
	senders := make([]wire.PeerID, len(wanted))
	for i, w := range wanted {
		senders[i] = c.sourceOf(w)
	}
	for m := range c.Engine.Unexpected() {
		for i, w := range wanted {
			got := m.Envelope()
			misses := []bool{w.Context != got.Context, w.Source != wire.AnySource && senders[i] != m.Sender(), w.Tag != wire.AnyTag && w.Tag != got.Tag}
			first := slices.Index(misses, true)
			if got.Context.Channel() == wire.UserChannel && !slices.Contains(misses[first+1:], true) {
				c.pileMessage(&v.near, m)
				break
			}
		}
	}
}

func (c *Checker) meetingOf(context wire.Context, groups ...*group.Group) *report.Meeting {
	meeting := &report.Meeting{ID: fmt.Sprint(context.On(wire.UserChannel)), Name: "on " + c.commName(context)}
	for _, rank := range c.membersOf(groups...) {
		if last := len(meeting.Members) - 1; last >= 0 && meeting.Members[last][1] == int(rank)-1 {
			meeting.Members[last][1]++
		} else {
			meeting.Members = append(meeting.Members, [2]int{int(rank), int(rank)})
		}
	}
	return meeting
}

// membersOf returns the ranks of this job that are in any of some groups, in order.
func (c *Checker) membersOf(groups ...*group.Group) (members []wire.PeerID) {
	for _, g := range groups {
		for _, peer := range g.All() {
			if int(peer) < c.Engine.JobSize() {
				members = append(members, peer)
			}
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}
