package p2p

import (
	"unsafe"

	"tallympi/runtime/match"
)

// Requests and messages start with their place in the matching queues.

func requestOf(place *match.Receive) *Request { return (*Request)(unsafe.Pointer(place)) }
func messageOf(place *match.Arrival) *Message { return (*Message)(unsafe.Pointer(place)) }

// block returns the heap block that a message's record lies in.
func (m *Message) block() []byte { return (*[messageBytes]byte)(unsafe.Pointer(m))[:] }

const messageBytes = 256

var _ [messageBytes - unsafe.Sizeof(Message{})]byte // the record must fit
