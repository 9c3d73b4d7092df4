package hosts

import (
	"fmt"
	"strconv"
	"strings"

	"tallympi/runtime/config"
)

// Allocated is the hosts of the Slurm or PBS job that environ belongs to, or nil.
func Allocated(environ []string) (List, error) {
	if nodes, _ := config.Lookup(environ, "SLURM_JOB_NODELIST"); nodes != "" {
		counts, _ := config.Lookup(environ, "SLURM_TASKS_PER_NODE")
		list, err := Parse(nodes)
		if err == nil {
			err = applyCounts(list, counts)
		}
		if err != nil {
			return nil, fmt.Errorf("SLURM_JOB_NODELIST=%.80s with SLURM_TASKS_PER_NODE=%.80s: %w", nodes, counts, err)
		}
		return list, nil
	}
	if file, _ := config.Lookup(environ, "PBS_NODEFILE"); file != "" {
		return ReadFile(file, 1)
	}
	return nil, nil
}

// applyCounts reads "2(x3),1". Hosts beyond its end keep one slot.
func applyCounts(list List, counts string) error {
	for _, run := range strings.FieldsFunc(counts, func(r rune) bool { return r == ',' }) {
		count, times, repeated := strings.Cut(strings.TrimSuffix(run, ")"), "(x")
		if !repeated {
			times = "1"
		}
		slots, slotsErr := strconv.Atoi(count)
		n, timesErr := strconv.Atoi(times)
		if slotsErr != nil || timesErr != nil || slots < 1 || slots > MaxRanks || n < 1 || n > len(list) {
			return fmt.Errorf("the count %.40q does not fit the hosts", run)
		}
		for i := range n {
			list[i].Slots = slots
		}
		list = list[n:]
	}
	return nil
}

func splitOutsideBrackets(text string) []string {
	inside := false
	return strings.Split(strings.Map(func(r rune) rune {
		inside = r == '[' || inside && r != ']'
		if r == ',' && !inside {
			return '\n'
		}
		return r
	}, text), "\n")
}

// expand writes out Slurm's "rack[1-2]n[08-10,12]".
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for rest := pattern; rest != ""; {
		literal, after, opened := strings.Cut(rest, "[")
		ranges, after, closed := strings.Cut(after, "]")
		numbers := []string{""}
		if opened {
			numbers = expandRanges(ranges)
		}
		if opened != closed || numbers == nil || len(names)*len(numbers) > MaxHosts || len(pattern)-len(rest) > 255 {
			return nil, fmt.Errorf("%.80q is not a range of up to %d hosts, such as node[01-16,20]", pattern, MaxHosts)
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+literal[:min(len(literal), 256)]+number)
			}
		}
		names, rest = longer, after
	}
	return names, nil
}

// expandRanges returns nil for text that is not ranges.
func expandRanges(ranges string) []string {
	var numbers []string
	for span := range strings.SplitSeq(ranges, ",") {
		low, high, isRange := strings.Cut(span, "-")
		if !isRange {
			high = low
		}
		first, firstErr := strconv.ParseUint(low, 10, 31)
		last, lastErr := strconv.ParseUint(high, 10, 31)
		if firstErr != nil || lastErr != nil || last < first || len(low) > 10 || len(numbers)+int(last-first) >= MaxHosts {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(low), n))
		}
	}
	return numbers
}
