package group

import (
	"tallympi/runtime/mpierr"
	"tallympi/runtime/wire"
)

// Likeness is the result of comparing groups or communicators, with the standard ABI's values.
type Likeness int32

// From the most alike to the least.
const (
	Identical Likeness = 201 + iota
	Congruent          // communicators that differ only in context
	Similar            // the same members in another order
	Unequal
)

// Compare tells how alike two groups are.
func Compare(a, b *Group) Likeness {
	if a == b {
		return Identical
	}
	if a.size != b.size {
		return Unequal
	}
	likeness := Identical
	for rank, peer := range a.All() {
		other, member := b.Rank(peer)
		if !member {
			return Unequal
		}
		if other != rank {
			likeness = Similar
		}
	}
	return likeness
}

// Union returns the members of a, then those that only b has.
func Union(a, b *Group) *Group {
	peers := a.appendIf(make([]wire.PeerID, 0, a.size), a, true)
	return Of(b.appendIf(peers, a, false))
}

// Intersection returns the members of a that b has too.
func Intersection(a, b *Group) *Group { return Of(a.appendIf(nil, b, true)) }

// Difference returns the members of a that b lacks.
func Difference(a, b *Group) *Group { return Of(a.appendIf(nil, b, false)) }

func (g *Group) appendIf(peers []wire.PeerID, other *Group, inOther bool) []wire.PeerID {
	for _, peer := range g.All() {
		if other.Contains(peer) == inOther {
			peers = append(peers, peer)
		}
	}
	return peers
}

// Translate stores in translated the rank that each of g's given ranks has in the other group.
func (g *Group) Translate(ranks []int32, other *Group, translated []int32) error {
	for _, rank := range ranks {
		if rank != wire.ProcNull {
			if err := g.checkRank(int(rank)); err != nil {
				return err
			}
		}
	}
	for i, rank := range ranks {
		if rank != wire.ProcNull {
			found, _ := other.Rank(g.Peer(int(rank)))
			rank = int32(found)
		}
		translated[i] = rank
	}
	return nil
}

// Include returns the members with the given ranks, in the given order.
func (g *Group) Include(ranks []int32) (*Group, error) {
	if _, err := g.mark(ranks); err != nil {
		return nil, err
	}
	peers := make([]wire.PeerID, len(ranks))
	for i, rank := range ranks {
		peers[i] = g.Peer(int(rank))
	}
	return Of(peers), nil
}

// Exclude returns the group without the given ranks.
func (g *Group) Exclude(ranks []int32) (*Group, error) {
	excluded, err := g.mark(ranks)
	if err != nil {
		return nil, err
	}
	peers := make([]wire.PeerID, 0, g.size-len(ranks))
	for rank, peer := range g.All() {
		if !excluded[rank] {
			peers = append(peers, peer)
		}
	}
	return Of(peers), nil
}

// Expand lists the ranks that triplets of first, last and stride name.
func (g *Group) Expand(triplets [][3]int32) ([]int32, error) {
	var ranks []int32
	for _, triplet := range triplets {
		first, last, stride := int(triplet[0]), int(triplet[1]), int(triplet[2])
		if stride == 0 || (last-first)*stride < 0 {
			return nil, mpierr.New(mpierr.Arg, "a stride of %d does not lead from rank %d to rank %d", stride, first, last)
		}
		for step := range (last-first)/stride + 1 {
			rank := first + step*stride
			if err := g.checkRank(rank); err != nil {
				return nil, err
			}
			if len(ranks) == g.size {
				return nil, mpierr.New(mpierr.Rank, "the ranges overlap: they name more than the group's %d ranks", g.size)
			}
			ranks = append(ranks, int32(rank))
		}
	}
	return ranks, nil
}

// mark checks that the ranks are valid and distinct, and returns them as a set.
func (g *Group) mark(ranks []int32) ([]bool, error) {
	marked := make([]bool, g.size)
	for _, rank := range ranks {
		if err := g.checkRank(int(rank)); err != nil {
			return nil, err
		}
		if marked[rank] {
			return nil, mpierr.New(mpierr.Rank, "rank %d is named twice", rank)
		}
		marked[rank] = true
	}
	return marked, nil
}

func (g *Group) checkRank(rank int) error {
	if rank < 0 || rank >= g.size {
		return mpierr.New(mpierr.Rank, "there is no rank %d in a group of %d", rank, g.size)
	}
	return nil
}

// First returns the group of the first size members.
func (g *Group) First(size int) *Group {
	if g.peers == nil {
		return &Group{size: size, first: g.first, stride: g.stride}
	}
	return Of(g.peers[:size])
}
