package pmi

import (
	"cmp"
	"os"
)

// hostsByName is for a launcher that does not say where ranks are.
func hostsByName(c Client) ([]int32, error) {
	name, err := os.Hostname()
	if err = cmp.Or(err, c.Put("hostname", name), c.Barrier()); err != nil {
		return nil, err
	}
	return numberHosts(c.Size(), func(rank int) (string, error) { return c.Get(rank, "hostname") })
}

func numberHosts[T comparable](size int, hostOf func(rank int) (T, error)) ([]int32, error) {
	numbers := map[T]int32{}
	hosts := make([]int32, size)
	for rank := range hosts {
		host, err := hostOf(rank)
		if err != nil {
			return nil, err
		}
		if _, seen := numbers[host]; !seen {
			numbers[host] = int32(len(numbers))
		}
		hosts[rank] = numbers[host]
	}
	return hosts, nil
}
