package fabric

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

func (o offer) String() string { return o.provider + " on " + o.domain }

// grade orders providers: those for hardware, those over TCP, and those that are too slow or too local to use unasked.
func (o offer) grade() int {
	switch core, _, _ := strings.Cut(o.provider, ";"); core {
	case "tcp", "net":
		return 1
	case "shm", "sm2", "sockets", "udp":
		return 2
	}
	return 0
}

// rank sorts the offers, best first, and takes out those that are not to be tried, with a line for each provider.
// A provider that runs over IP keeps to the interfaces that tcp_include names.
func rank(offers []offer, forced bool, include []string) (usable []offer, passedOver []string) {
	named := func(o offer) bool {
		return slices.ContainsFunc(include, func(pattern string) bool { ok, _ := path.Match(pattern, o.domain); return ok })
	}
	anyNamed := slices.ContainsFunc(offers, named)
	for _, o := range offers {
		var reason string
		switch {
		case o.grade() > 0 && !forced:
			reason = fmt.Sprintf("%s: it uses no fabric hardware", o.provider)
		case o.grade() > 0 && anyNamed && !named(o):
			reason = fmt.Sprintf("%v: tcp_include leaves that interface out", o)
		default:
			usable = append(usable, o)
		}
		if reason != "" && !slices.Contains(passedOver, reason) {
			passedOver = append(passedOver, reason)
		}
	}
	slices.SortStableFunc(usable, func(a, b offer) int { return cmp.Compare(a.grade(), b.grade()) })
	return usable, passedOver
}
