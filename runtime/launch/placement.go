package launch

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"tallympi/runtime/launch/hosts"
	"tallympi/runtime/launch/plan"
)

// host is a machine that the session uses.
type host struct {
	index int
	name  string
	// cores is 0 until the host has answered.
	cores   int
	running int
}

func (s *session) addLocalHost() {
	name, _ := os.Hostname()
	h := &host{name: cmp.Or(name, "localhost"), cores: s.local.Cores()}
	short, _, _ := strings.Cut(h.name, ".")
	for _, alias := range []string{h.name, short, "localhost", "127.0.0.1", "::1"} {
		s.byName[alias] = h
	}
	s.hosts = append(s.hosts, h)
}

// submit starts a job.
func (s *session) submit(j *Job, programs []plan.Program) error {
	for i := range programs {
		if programs[i].Hosts == nil {
			programs[i].Hosts = hosts.List{{Name: s.hosts[0].name, Slots: hosts.EveryCore}}
		}
		for _, h := range programs[i].Hosts {
			if s.byName[h.Name] == nil {
				return fmt.Errorf("the host %s is not this one", h.Name)
			}
		}
	}
	return j.start(programs)
}

// place returns the host of each rank of a program, and how many slots it had to choose from.
func (s *session) place(p plan.Program) ([]*host, int, error) {
	policy := s.plan.Policy
	var list hosts.List
	var chosen []*host
	var running []int
	position := map[*host]int{}
	for _, entry := range p.Hosts {
		h := s.byName[entry.Name]
		entry.Slots = cmp.Or(policy.PerHost, entry.Slots, max(1, h.cores/max(1, s.plan.Binding.Width)))
		if i, alias := position[h]; alias {
			list[i].Slots += entry.Slots
			continue
		}
		position[h] = len(list)
		list, chosen, running = append(list, entry), append(chosen, h), append(running, h.running)
	}
	count := cmp.Or(p.Count, list.Slots())
	if count > hosts.MaxRanks {
		return nil, 0, fmt.Errorf("a job of %d ranks is more than the limit of %d", count, hosts.MaxRanks)
	}
	positions, err := list.Place(count, running, policy)
	placed := make([]*host, len(positions))
	for rank, i := range positions {
		placed[rank] = chosen[i]
		chosen[i].running++
	}
	return placed, list.Slots(), err
}
