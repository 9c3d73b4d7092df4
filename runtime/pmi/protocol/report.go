package protocol

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind says when the launcher prints a report, and what follows from it.
type Kind string

// The kinds of report.
const (
	Notice  Kind = "notice"  // printed within a moment
	Summary Kind = "summary" // printed when the job ends
	Finding Kind = "finding" // as Summary, and the job fails
)

// The commands that our launcher adds to PMI-1.
const (
	// ReportCommand carries a report, and TellCommand bytes on a topic. Neither has a reply.
	ReportCommand = "tally_report"
	TellCommand   = "tally_tell"
	// ListenCommand is answered by a QuestionReply when the launcher has one, or by a failed one at finalize.
	ListenCommand = "tally_listen"
	QuestionReply = "tally_question"
)

// NameRanks writes ranks as "rank 3" or "ranks 0-2,5".
func NameRanks(ranks []int) string {
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))
	if len(ranks) == 1 {
		return fmt.Sprintf("rank %d", ranks[0])
	}
	return "ranks " + Ranges(ranks)
}

// Ranges writes ascending numbers as "0-2,5".
func Ranges(numbers []int) string {
	var runs []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		run := strconv.Itoa(numbers[0])
		if n > 1 {
			run += "-" + strconv.Itoa(numbers[n-1])
		}
		runs, numbers = append(runs, run), numbers[n:]
	}
	return strings.Join(runs, ",")
}
