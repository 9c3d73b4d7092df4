package comm

import (
	"strconv"
	"strings"

	"tallympi/runtime/info"
)

// The kinds of memory that buffers may be in, as a hint.
const (
	MemoryKindsKey = "mpi_memory_alloc_kinds"
	MemoryKinds    = "mpi,system"
)

// Assertion is a promise that the user makes about a communicator, through a hint.
type Assertion uint8

// The standard's assertions. Matching is as fast without them, so they are only recorded.
const (
	NoAnyTag Assertion = iota
	NoAnySource
	ExactLength
	AllowOvertaking
	StrictPersistentOrder
	assertions
)

// String returns the assertion's info key.
func (a Assertion) String() string {
	return [assertions]string{
		NoAnyTag:              "mpi_assert_no_any_tag",
		NoAnySource:           "mpi_assert_no_any_source",
		ExactLength:           "mpi_assert_exact_length",
		AllowOvertaking:       "mpi_assert_allow_overtaking",
		StrictPersistentOrder: "mpi_assert_strict_persistent_collective_ordering",
	}[a]
}

const assertedKindsKey = "mpi_assert_memory_alloc_kinds"

type hints struct {
	asserted    [assertions]bool
	memoryKinds string
}

// Asserts reports whether the user has made a promise.
func (c *Comm) Asserts(a Assertion) bool { return c.hints.asserted[a] }

// SetHints takes the hints that it knows, and leaves the others as they are.
func (c *Comm) SetHints(given *info.Info) {
	if given.Len() == 0 {
		return
	}
	for a := range assertions {
		if value, ok := given.Bool(a.String()); ok {
			c.hints.asserted[a] = value
		}
	}
	if kinds, ok := given.Get(assertedKindsKey); ok && supportsMemory(kinds) {
		c.hints.memoryKinds = kinds
	}
}

// ReportHints adds the hints in use to an Info.
func (c *Comm) ReportHints(used *info.Info) {
	used.Put(MemoryKindsKey, MemoryKinds)
	for a := range assertions {
		used.Put(a.String(), strconv.FormatBool(c.hints.asserted[a]))
	}
	if c.hints.memoryKinds != "" {
		used.Put(assertedKindsKey, c.hints.memoryKinds)
	}
}

func supportsMemory(kinds string) bool {
	for kind := range strings.SplitSeq(kinds, ",") {
		if name, _, _ := strings.Cut(kind, ":"); name != "mpi" && name != "system" {
			return false
		}
	}
	return true
}
