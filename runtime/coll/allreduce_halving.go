package coll

import "tallympi/runtime/datatype"

// allreduceHalving is Rabenseifner's algorithm: partners 1, 2, 4, ... leaves apart each reduce half of what they hold,
// and then retrace their steps to swap results.
// It wins for long data: 2 log p rounds and 2n bytes a rank, and 2n more if p is no power of two.
func allreduceHalving(p plan, send, recv datatype.Buffer) {
	p.amongLeaves(send, recv, func(o order, mine, arrived datatype.Buffer) {
		p.halve(o, 1, mine, recv, arrived)
	})
}

func (p plan) halve(o order, distance int, mine, result, room datatype.Buffer) {
	if distance == o.leaves {
		p.copy(result, mine)
		return
	}
	partner := o.first(o.leaf(p.rank) ^ distance)
	var kept int64
	if partner < p.rank {
		kept = 1
	}
	half := share(result, kept, 2)
	arrived := items(room, 0, half.Count)
	p.shift(share(mine, 1-kept, 2), partner, arrived, partner)
	p.merge(half, share(mine, kept, 2), arrived, partner < p.rank)
	p.halve(o, 2*distance, half, half, room)
	p.shift(half, partner, share(result, 1-kept, 2), partner)
}
