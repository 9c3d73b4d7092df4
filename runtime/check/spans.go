package check

import "math/rand/v2"

// span is the addresses from low up to high.
type span struct{ low, high uintptr }

func (s span) meets(other span) bool { return s.low < other.high && other.low < s.high }
func (s span) bytes() int64          { return int64(s.high - s.low) }

// spans finds the values whose span meets another, in logarithmic time. It is a treap, ordered by low address.
// The zero value is empty.
type spans[T any] struct{ root *spanNode[T] }

// spanNode is a value's place among spans. Its owner sets span and value.
type spanNode[T any] struct {
	span
	value T

	left, right *spanNode[T]
	// The first is the node's priority, and the second orders it among those with the same low address.
	chance [2]uint64
	reach  uintptr // the highest address in its subtree
}

func (n *spanNode[T]) precedes(other *spanNode[T]) bool {
	return n.low < other.low || n.low == other.low && n.chance[1] < other.chance[1]
}

func (n *spanNode[T]) mend() *spanNode[T] {
	n.reach = n.high
	for _, child := range [...]*spanNode[T]{n.left, n.right} {
		if child != nil {
			n.reach = max(n.reach, child.reach)
		}
	}
	return n
}

func (s *spans[T]) add(n *spanNode[T]) {
	n.left, n.right, n.chance = nil, nil, [2]uint64{rand.Uint64(), rand.Uint64()}
	before, after := s.root.split(n)
	s.root = before.join(n.mend()).join(after)
}

func (s *spans[T]) remove(n *spanNode[T]) { s.root = s.root.without(n) }

func (n *spanNode[T]) without(gone *spanNode[T]) *spanNode[T] {
	switch {
	case n == gone:
		return n.left.join(n.right)
	case n.precedes(gone):
		n.right = n.right.without(gone)
	default:
		n.left = n.left.without(gone)
	}
	return n.mend()
}

func (n *spanNode[T]) split(at *spanNode[T]) (before, after *spanNode[T]) {
	switch {
	case n == nil:
		return nil, nil
	case n.precedes(at):
		n.right, after = n.right.split(at)
		return n.mend(), after
	default:
		before, n.left = n.left.split(at)
		return before, n.mend()
	}
}

func (n *spanNode[T]) join(after *spanNode[T]) *spanNode[T] {
	switch {
	case n == nil:
		return after
	case after == nil:
		return n
	case n.chance[0] > after.chance[0]:
		n.right = n.right.join(after)
		return n.mend()
	default:
		after.left = n.join(after.left)
		return after.mend()
	}
}

// find returns the lowest node that meets a span and is accepted, or nil.
func (s *spans[T]) find(wanted span, accept func(T) bool) *spanNode[T] {
	return s.root.find(wanted, accept)
}

func (n *spanNode[T]) find(wanted span, accept func(T) bool) *spanNode[T] {
	if n == nil || n.reach <= wanted.low {
		return nil
	}
	if found := n.left.find(wanted, accept); found != nil || n.low >= wanted.high {
		return found
	}
	if n.meets(wanted) && accept(n.value) {
		return n
	}
	return n.right.find(wanted, accept)
}
