package protocol

import (
	"fmt"
	"strings"
)

// block gives `each` consecutive ranks to each of `hosts` consecutive hosts.
type block struct{ first, hosts, each int32 }

// FormatMapping writes the host of each rank as a PMI_process_mapping.
func FormatMapping(hosts []int32) string {
	var blocks []block
	for len(hosts) > 0 {
		run := block{first: hosts[0], hosts: 1, each: 1}
		for int(run.each) < len(hosts) && hosts[run.each] == run.first {
			run.each++
		}
		hosts = hosts[run.each:]
		if n := len(blocks) - 1; n >= 0 && blocks[n].each == run.each && blocks[n].first+blocks[n].hosts == run.first {
			blocks[n].hosts++
		} else {
			blocks = append(blocks, run)
		}
	}
	var text strings.Builder
	for _, b := range blocks {
		fmt.Fprintf(&text, ",(%d,%d,%d)", b.first, b.hosts, b.each)
	}
	return "(vector" + text.String() + ")"
}

// ParseMapping returns the host of each of size ranks. A short mapping repeats.
func ParseMapping(text string, size int) ([]int32, error) {
	bad := fmt.Errorf("the launcher's process mapping %.80q cannot be read", text)
	body, opened := strings.CutPrefix(text, "(vector,(")
	body, closed := strings.CutSuffix(body, "))")
	if !opened || !closed {
		return nil, bad
	}
	hosts := make([]int32, 0, size)
	for triple := range strings.SplitSeq(body, "),(") {
		var b block
		_, err := fmt.Sscanf(triple+")", "%d,%d,%d)", &b.first, &b.hosts, &b.each)
		if err != nil || b.first < 0 || b.hosts < 1 || b.each < 1 || b.first+b.hosts < 0 {
			return nil, bad
		}
		for i := int64(0); i < int64(b.hosts)*int64(b.each) && len(hosts) < size; i++ {
			hosts = append(hosts, b.first+int32(i/int64(b.each)))
		}
	}
	for i := 0; len(hosts) < size; i++ {
		hosts = append(hosts, hosts[i])
	}
	return hosts, nil
}
