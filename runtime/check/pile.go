package check

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"tallympi/runtime/check/report"
	"tallympi/runtime/ledger"
	"tallympi/runtime/p2p"
	"tallympi/runtime/wire"
)

// A description lists only so many piles, and so many tags of each.
const (
	mostPiles = 8
	mostTags  = 4
)

// unknownPeer is the source of a receive whose communicator has been freed.
const unknownPeer wire.PeerID = -100

type pileKind uint8

const (
	pileOfSends pileKind = iota
	pileOfReceives
	pileOfOperations
	pileOfPeers // whom a call waits for, by the library's own messages
	pileOfMessages
)

type pileKey struct {
	kind    pileKind
	peer    wire.PeerID
	context wire.Context
	origin  Origin
	short   bool // of credit
}

// pile is requests or messages that differ only in their tags and sizes.
type pile struct {
	pileKey
	commName     string // set for the largest piles only
	count, bytes int64
	tags         []int32
	sender       *note // of the first message, if it has one
}

type piles map[pileKey]*pile

func (all *piles) add(key pileKey, tag int32, bytes int64) *pile {
	p := (*all)[key]
	if p == nil {
		if *all == nil {
			*all = piles{}
		}
		p = &pile{pileKey: key}
		(*all)[key] = p
	}
	if len(p.tags) <= mostTags && !slices.Contains(p.tags, tag) {
		p.tags = append(p.tags, tag)
	}
	p.count, p.bytes = p.count+1, p.bytes+bytes
	return p
}

func (c *Checker) pileRequest(all *piles, r *p2p.Request) {
	origin, envelope := c.originOfRequest(r), r.Envelope()
	switch r.Kind() {
	case p2p.KindSend:
		all.add(pileKey{pileOfSends, r.Destination(), envelope.Context, origin, r.ShortOfCredit()}, envelope.Tag, r.Buffer().Size())
	case p2p.KindOperation:
		all.add(pileKey{kind: pileOfOperations, origin: origin}, 0, 0)
	default:
		c.pileWanted(all, envelope, origin)
	}
}

func (c *Checker) pileWanted(all *piles, wanted wire.Envelope, origin Origin) {
	all.add(pileKey{kind: pileOfReceives, peer: c.sourceOf(wanted), context: wanted.Context, origin: origin}, wanted.Tag, 0)
}

func (c *Checker) pileMessage(all *piles, m *p2p.Message) {
	p := all.add(pileKey{kind: pileOfMessages, peer: m.Sender(), context: m.Envelope().Context}, m.Envelope().Tag, m.Status().Bytes)
	if p.count > 1 {
		return
	}
	if n, ok := decodeNote(c.Engine.Note(m)); ok {
		p.sender = &n
	}
}

func (c *Checker) sourceOf(wanted wire.Envelope) wire.PeerID {
	switch on := c.Comms.Lookup(wanted.Context); {
	case wanted.Source < 0:
		return wire.PeerID(wanted.Source)
	case on == nil:
		return unknownPeer
	default:
		return on.Peers().Peer(int(wanted.Source))
	}
}

// peerName gives ranks as they are in MPI_COMM_WORLD, so that all lines of a report agree.
func (c *Checker) peerName(peer wire.PeerID) string {
	switch {
	case peer == wire.AnySource:
		return "any rank"
	case peer < 0:
		return "a rank"
	case int(peer) >= c.Engine.JobSize():
		return "a process of another job"
	}
	return fmt.Sprint("rank ", peer)
}

func (c *Checker) commName(context wire.Context) string {
	switch on := c.Comms.Lookup(context); {
	case on == nil:
		return "a communicator that this rank does not have"
	case on == c.Comms.World():
		return "MPI_COMM_WORLD"
	case on == c.Comms.Self():
		return "MPI_COMM_SELF"
	case on.Name() != "":
		return "the communicator " + strconv.Quote(on.Name())
	default:
		return c.Program.Name(on)
	}
}

func nameTags(tags []int32) string {
	names := make([]string, len(tags))
	for i, tag := range tags {
		if names[i] = fmt.Sprint(tag); i == mostTags {
			names[i] = "..."
		} else if tag == wire.AnyTag {
			names[i] = "any"
		}
	}
	switch {
	case len(tags) > 1:
		return "tags " + strings.Join(names, ", ")
	case tags[0] == wire.AnyTag:
		return "any tag"
	}
	return "tag " + names[0]
}

// phrase reads on from "waits for".
func (c *Checker) phrase(p *pile) string {
	messages, bytes := report.Count(p.count, "message"), report.Count(p.bytes, "byte")
	if p.count == 1 {
		messages = "a message"
	}
	address := fmt.Sprintf("with %s on %s", nameTags(p.tags), p.commName)
	var text string
	switch p.kind {
	case pileOfSends:
		text = fmt.Sprintf("%s to receive %s of %s %s", c.peerName(p.peer), messages, bytes, address)
	case pileOfReceives:
		text = fmt.Sprintf("%s from %s %s", messages, c.peerName(p.peer), address)
	case pileOfOperations:
		if text = c.spot(p.origin).String(); p.count > 1 {
			text += fmt.Sprintf(" (%d times)", p.count)
		}
		return text
	case pileOfPeers:
		text = fmt.Sprintf("%s on %s", c.peerName(p.peer), p.commName)
	case pileOfMessages:
		text = fmt.Sprintf("%s of %s from %s %s", messages, bytes, c.peerName(p.peer), address)
	}
	if p.short {
		text += ", for which it has no room under unreceived_cap"
	}
	if p.origin.Site != 0 {
		text += fmt.Sprintf(" (from %s)", c.spot(p.origin))
	} else if p.sender != nil {
		text += fmt.Sprintf(" (from %s)", c.spotOf(p.sender.call, p.sender.origin))
	}
	return text
}

// largestFirst finishes piles while the engine is still owned.
func (c *Checker) largestFirst(all piles) []*pile {
	sorted := slices.SortedFunc(maps.Values(all), func(a, b *pile) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.kind, b.kind), cmp.Compare(a.peer, b.peer),
			cmp.Compare(a.origin.Site, b.origin.Site), cmp.Compare(a.tags[0], b.tags[0]))
	})
	for _, p := range sorted[:min(len(sorted), mostPiles)] {
		p.commName = c.commName(p.context)
	}
	return sorted
}

func (c *Checker) phrases(sorted []*pile) (lines []string) {
	var rest int64
	for i, p := range sorted {
		if i < mostPiles {
			lines = append(lines, c.phrase(p))
		} else {
			rest += p.count
		}
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprint(rest, " more"))
	}
	return lines
}

// describe needs no engine.
func (c *Checker) describe(v *view, question uint64) report.State {
	state := report.State{
		Question: question, PID: os.Getpid(), Finalized: v.finalized, Meeting: v.meeting,
		Awaited: c.phrases(v.awaited), Close: c.phrases(v.near), Pending: c.phrases(v.pending), Unreceived: c.phrases(v.unreceived),
	}
	if v.call != nil {
		state.Call = new(c.spot(*v.call))
	}
	for purpose := range ledger.Purposes {
		if entry := v.ledger.Entry(purpose); entry.Bytes != 0 || entry.Objects != 0 {
			state.Memory = append(state.Memory, fmt.Sprintf("%-28s %8d %12d bytes", purpose, entry.Objects, entry.Bytes))
		}
	}
	return state
}
