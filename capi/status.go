package main

import (
	"unsafe"

	"tallympi/runtime/p2p"
)

// status is MPI_Status, which Fortran's two forms of a status equal word for word.
type status struct {
	source, tag, error int32
	cancelled          int32
	bytes              int64
	_                  int64
}

// set leaves the error alone, as the standard asks. An ignored status is nil.
func (s *status) set(from p2p.Status) {
	if s == nil {
		return
	}
	s.source, s.tag, s.bytes, s.cancelled = from.Source, from.Tag, from.Bytes, 0
	if from.Cancelled {
		s.cancelled = 1
	}
}

func (s *status) get() p2p.Status {
	return p2p.Status{Source: s.source, Tag: s.tag, Bytes: s.bytes, Cancelled: s.cancelled != 0}
}

// statuses returns nil for MPI_STATUSES_IGNORE.
func (c *call) statuses(slot, length int) []status {
	if c.args[slot] == 0 {
		return nil
	}
	return unsafe.Slice((*status)(c.pointer(slot)), length)
}

func mpiStatusC2f(from, to *status) error {
	if to == nil {
		return nullPointer("c_status")
	}
	*to = *from
	return nil
}
