package coll

import "math/bits"

// order is the one way in which a team's operands are bracketed: a perfect binary tree with the ranks in order,
// whose first leaves are pairs of ranks if their number is no power of two. Six ranks give ((01)(23))(45).
//
// Operands are never swapped, so every algorithm serves operations that do not commute.
type order struct {
	leaves, pairs int
}

func orderOf(ranks int) order {
	leaves := 1 << (bits.Len(uint(ranks)) - 1)
	return order{leaves, ranks - leaves}
}

// first returns the lowest rank of a leaf. That of the leaf after the last is the number of ranks.
func (o order) first(leaf int) int { return leaf + min(leaf, o.pairs) }

func (o order) leaf(rank int) int { return rank - min((rank+1)/2, o.pairs) }

func (o order) paired(rank int) bool { return rank < 2*o.pairs }
