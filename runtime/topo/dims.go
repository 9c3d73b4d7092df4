package topo

import (
	"math"
	"slices"

	"tallympi/runtime/mpierr"
)

// FillDims replaces the zeros in dims, largest first, so that the grid has the given number
// of nodes and the new dimensions differ as little as possible.
func FillDims(nodes int, dims []int32) error {
	if nodes < 1 {
		return mpierr.New(mpierr.Arg, "a grid cannot have %d nodes", nodes)
	}
	rest, free := nodes, 0
	for i, dim := range dims {
		switch {
		case dim < 0:
			return mpierr.New(mpierr.Dims, "dimension %d of the grid has size %d", i, dim)
		case dim == 0:
			free++
		case rest%int(dim) != 0:
			return mpierr.New(mpierr.Dims, "%d nodes do not fill a grid of %v", nodes, dims)
		default:
			rest /= int(dim)
		}
	}
	if free == 0 && rest != 1 {
		return mpierr.New(mpierr.Dims, "a grid of %v does not hold %d nodes", dims, nodes)
	}
	factors := balancedFactors(rest, free)
	for i, dim := range dims {
		if dim == 0 {
			dims[i] = 1
			if len(factors) > 0 {
				dims[i], factors = int32(factors[0]), factors[1:]
			}
		}
	}
	return nil
}

// factoring searches the ways to write a number as a falling product, for the one whose largest and
// smallest factors are closest. Among equals it keeps the first, whose leading factors are the smallest.
type factoring struct {
	divisors []int // rising, without 1
	best     []int
	spread   int
}

// balancedFactors returns at most count factors of n, leaving out the ones.
func balancedFactors(n, count int) []int {
	search := factoring{spread: math.MaxInt}
	for d := 1; d*d <= n; d++ {
		if n%d == 0 {
			search.divisors = append(search.divisors, d, n/d)
		}
	}
	slices.Sort(search.divisors)
	search.divisors = slices.Compact(search.divisors)[1:]
	search.extend(nil, n, count)
	return search.best
}

func (f *factoring) extend(chosen []int, rest, count int) {
	if rest == 1 {
		f.consider(chosen, count > 0)
		return
	}
	for _, d := range f.divisors {
		if d > rest || (len(chosen) > 0 && d > chosen[len(chosen)-1]) {
			return
		}
		if rest%d != 0 || !reaches(d, count, rest) {
			continue
		}
		next := append(slices.Clip(chosen), d)
		// The smallest factor must come within the best spread of the largest.
		if floor := next[0] - f.spread + 1; count > 1 && floor > 1 && reaches(floor, count-1, rest/d+1) {
			return
		}
		f.extend(next, rest/d, count-1)
	}
}

func (f *factoring) consider(chosen []int, padded bool) {
	if len(chosen) == 0 {
		return
	}
	smallest := chosen[len(chosen)-1]
	if padded {
		smallest = 1
	}
	if spread := chosen[0] - smallest; spread < f.spread {
		f.best, f.spread = chosen, spread
	}
}

// reaches reports whether base to the given power is at least the target. The base is above 1.
func reaches(base, power, target int) bool {
	product := 1
	for ; power > 0 && product < target; power-- {
		product *= base
	}
	return product >= target
}
