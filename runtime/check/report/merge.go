package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// mostFindings bounds a Collection. Further ones are only counted.
const mostFindings = 10_000

// Collection merges the findings of many ranks, in whatever order they come. The zero value is empty.
type Collection struct {
	groups  map[string]*group
	dropped int
}

// group is the findings that have one key.
type group struct {
	first Finding       // that of the lowest rank
	ranks map[int]*Leak // what each has leaked, if this is a leak
}

// Add takes a finding, which names at least one rank and one place.
func (c *Collection) Add(f Finding) {
	g := c.groups[f.Key()]
	switch {
	case g == nil && len(c.groups) == mostFindings:
		c.dropped++
		return
	case g == nil:
		if c.groups == nil {
			c.groups = map[string]*group{}
		}
		g = &group{first: f, ranks: map[int]*Leak{}}
		c.groups[f.Key()] = g
	case f.Ranks[0] < g.first.Ranks[0]:
		g.first = f
	}
	for _, rank := range f.Ranks {
		if g.ranks[rank] = cmp.Or(g.ranks[rank], new(Leak)); f.Leak != nil {
			g.ranks[rank].Add(*f.Leak)
		}
	}
}

// Has says whether a check has found anything.
func (c *Collection) Has(check string) bool {
	for _, g := range c.groups {
		if g.first.Check == check {
			return true
		}
	}
	return false
}

// Drop forgets the findings of a check.
func (c *Collection) Drop(check string) {
	maps.DeleteFunc(c.groups, func(_ string, g *group) bool { return g.first.Check == check })
}

// Merged returns one finding for each key: faults by their place, and then leaks, the largest first.
func (c *Collection) Merged() []Finding {
	merged := make([]Finding, 0, len(c.groups))
	for _, g := range c.groups {
		merged = append(merged, g.merged())
	}
	weight := func(f Finding) int64 {
		if f.Leak == nil {
			return 1 << 62
		}
		return f.Leak.Bytes
	}
	slices.SortFunc(merged, func(a, b Finding) int {
		x, y := a.Places[0], b.Places[0]
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(x.File, y.File), x.Line-y.Line, cmp.Compare(a.Text, b.Text))
	})
	return merged
}

func (g *group) merged() Finding {
	f := g.first
	f.Ranks = slices.Sorted(maps.Keys(g.ranks))
	if f.Leak == nil {
		return f
	}
	each, alike := g.ranks[f.Ranks[0]], true
	f.Leak = new(Leak)
	for _, leak := range g.ranks {
		f.Leak.Add(*leak)
		alike = alike && *leak == *each
	}
	if f.Text = fmt.Sprintf("%s: leaked %s", f.Places[0], each); !alike {
		f.Text = fmt.Sprintf("%s: leaked %s, between them", f.Places[0], f.Leak)
	}
	return f
}

// Print passes on the line of each finding that is not fatal, as those were printed when they ended the job.
// If leakLimit is not 0, the smaller leaks past that many are only counted.
func (c *Collection) Print(leakLimit int64, say func(ranks []int, line string)) {
	var leaks int64
	var unlisted []int
	for _, f := range c.Merged() {
		if f.Leak != nil {
			leaks++
		}
		switch {
		case f.Fatal:
		case leakLimit > 0 && leaks > leakLimit:
			unlisted = append(unlisted, f.Ranks...)
		default:
			say(f.Ranks, f.Line())
		}
	}
	if unlisted != nil {
		slices.Sort(unlisted)
		say(slices.Compact(unlisted), fmt.Sprintf("leaks from %s are not listed, as leak_limit is %d",
			Count(leaks-leakLimit, "more place"), leakLimit))
	}
	if c.dropped > 0 {
		say([]int{0}, fmt.Sprintf("%d findings of the job past the first %d are not listed", c.dropped, mostFindings))
	}
}
