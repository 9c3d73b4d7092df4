package coll

import "tallympi/runtime/datatype"

// scanDoubling has each rank pass the reduction of its last 1, 2, 4, ... operands that many places ahead.
// It wins for short data: log p rounds of n bytes.
func scanDoubling(p plan, send, recv datatype.Buffer, inclusive bool) {
	window, next := send, recv // the operands up to this rank's own, and where their next reduction goes
	var arrived datatype.Buffer
	if p.rank > 0 {
		if arrived = p.scratchLike(send); !inclusive {
			next = p.scratchLike(send)
		}
	}
	for distance := 1; distance < p.size; distance *= 2 {
		if p.rank+distance < p.size {
			p.send(window, p.rank+distance)
		}
		if p.rank < distance {
			continue
		}
		p.receiveNow(arrived, p.rank-distance)
		if inclusive || p.rank+2*distance < p.size {
			p.combine(next, arrived, window)
			window = next
		}
		if !inclusive && distance == 1 {
			p.copy(recv, arrived)
		} else if !inclusive {
			p.combine(recv, arrived, recv)
		}
	}
	if inclusive {
		p.copy(recv, window)
	}
	p.wait()
}
