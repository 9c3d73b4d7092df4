package rank

import (
	"tallympi/runtime/comm"
	"tallympi/runtime/dynamic"
	"tallympi/runtime/transport/shm"
	"tallympi/runtime/wire"
)

const cardKey = "card"

// mostLinkedAtStart is the number of ranks on a host up to which all are linked at the start, so that no
// later call pays for a link in time or memory. With more, that cost would grow with their square.
const mostLinkedAtStart = 16

// join publishes how this rank is reached, and makes the predefined communicators.
func (r *Rank) join(hosts []int32) error {
	e := r.Engine
	e.Enter()
	defer e.Leave()
	if err := r.openTransports(hosts); err != nil {
		return err
	}
	card, err := e.Card(e.Self())
	if err != nil {
		return err
	}
	if err := r.Launcher.Put(cardKey, card); err != nil {
		return err
	}
	if err := r.meet(); err != nil {
		return err
	}
	if err := r.learnSecret(); err != nil {
		return err
	}
	if near := neighbors(hosts, r.Launcher.Rank()); len(near) <= mostLinkedAtStart && e.SharesMemory(e.Self()) {
		if err := r.link(near); err != nil {
			return err
		}
	}
	if r.Comms, err = comm.NewWorld(e, len(hosts)); err != nil {
		return err
	}
	r.Desk, r.Names = dynamic.NewDesk(e, r.Comms), dynamic.NewDirectory(r.Settings.NameFolder)
	r.Parent, err = r.Desk.MeetParent(r.Launcher)
	return err
}

func (r *Rank) openTransports(hosts []int32) error {
	if e := r.Engine; !r.networkForced() {
		local, err := shm.New(e.Process(e.Self()), e.Segment())
		if err != nil {
			return err
		}
		if err := e.AddTransport(local); err != nil {
			return err
		}
	}
	return r.openNetwork(hosts)
}

func (r *Rank) link(peers []wire.PeerID) error {
	for _, peer := range peers {
		if err := r.Engine.Connect(peer); err != nil {
			return err
		}
	}
	for _, peer := range peers {
		r.Engine.AwaitLink(peer)
	}
	return nil
}
