package fabric

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"unsafe"

	"tallympi/runtime/memory"
)

const nameBytes = C.SHIM_NAME_BYTES

// sending says when a packet's send completes.
type sending C.int

const (
	inject  sending = C.SHIM_INJECT  // at once, with no event
	queue   sending = C.SHIM_QUEUE   // when its slot can be used again
	deliver sending = C.SHIM_DELIVER // when the peer has it
)

// errBusy is FI_EAGAIN: the provider takes the operation after some progress.
var errBusy = errors.New("the provider is busy")

// port is one libfabric endpoint, with its queue and its table of peers.
type port struct{ c *C.struct_shim_port }

// offer is an endpoint that the library could open.
type offer struct {
	index            int
	provider, domain string
}

// region is registered memory. The zero value is none.
type region struct {
	handle, descriptor uintptr
	key, base          uint64
}

func loadPort(strict bool, ranks int) (port, []offer, error) {
	if C.SHIM_BUILT == 0 {
		return port{}, nil, errors.New("this build was made without its headers (libfabric-dev)")
	}
	p := port{(*C.struct_shim_port)(C.calloc(1, C.sizeof_struct_shim_port))}
	if p.c == nil {
		return p, nil, errors.New("out of memory")
	}
	count := C.shim_load(p.c, flag(strict), C.int(ranks))
	if err := p.check(count); err != nil {
		p.unload()
		return port{}, nil, err
	}
	offers := make([]offer, count)
	for i := range offers {
		offers[i] = offer{i, C.GoString(C.shim_provider(p.c, C.int(i))), C.GoString(C.shim_domain(p.c, C.int(i)))}
	}
	return p, offers, nil
}

func flag(set bool) C.int {
	if set {
		return 1
	}
	return 0
}

func start(block []byte) C.uintptr_t { return C.uintptr_t(memory.Address(block)) }

// check is for the calls that describe their own failure.
func (p port) check(result C.int) error {
	if result < 0 {
		return errors.New(C.GoString(&p.c.text[0]))
	}
	return nil
}

func (p port) explain(result C.int) error {
	switch result {
	case 0:
		return nil
	case C.SHIM_BUSY:
		return errBusy
	}
	return errors.New(C.GoString(C.shim_explain(p.c, result)))
}

func (p port) open(o offer, slots int) error {
	return p.check(C.shim_open(p.c, C.int(o.index), C.int(slots)))
}

// close undoes open, even a failed one, and releases the last region.
func (p port) close(last region) {
	p.c.registered.handle = C.uintptr_t(last.handle)
	C.shim_close(p.c)
}

func (p port) unload() {
	C.shim_unload(p.c)
	C.free(unsafe.Pointer(p.c))
}

func (p port) name() []byte       { return unsafe.Slice((*byte)(&p.c.name[0]), p.c.name_bytes) }
func (p port) injectBytes() int64 { return int64(p.c.inject_bytes) }
func (p port) mostBytes() int64   { return int64(p.c.most_bytes) }
func (p port) mostReceives() int  { return int(p.c.most_receives) }
func (p port) wait() int          { return int(p.c.wait) }
func (p port) arm() bool          { return C.shim_arm(p.c) == 0 }
func (p port) remove(peer uint64) { C.shim_remove(p.c, C.uint64_t(peer)) }
func (port) release(r region)     { C.shim_release(C.uintptr_t(r.handle)) }

// register lets peers read memory, or else lets this rank use it.
func (p port) register(block []byte, remote bool) (region, error) {
	if err := p.check(C.shim_register(p.c, start(block), C.uint64_t(len(block)), flag(remote), C.uint64_t(rand.Uint64()))); err != nil {
		return region{}, err
	}
	r := &p.c.registered
	return region{uintptr(r.handle), uintptr(r.descriptor), uint64(r.key), uint64(r.base)}, nil
}

// insert takes a name that lies outside the Go heap.
func (p port) insert(name []byte) (uint64, error) {
	err := p.check(C.shim_insert(p.c, start(name)))
	return uint64(p.c.inserted), err
}

func (p port) send(slot int, packet []byte, in region, peer uint64, how sending) error {
	return p.explain(C.shim_send(p.c, C.int(slot), start(packet), C.uint64_t(len(packet)), C.uintptr_t(in.descriptor), C.uint64_t(peer), C.int(how)))
}

func (p port) receive(slot int, room []byte, in region) error {
	return p.explain(C.shim_receive(p.c, C.int(slot), start(room), C.uint64_t(len(room)), C.uintptr_t(in.descriptor)))
}

func (p port) read(slot int, room []byte, in region, peer uint64, from loan) error {
	return p.explain(C.shim_read(p.c, C.int(slot), start(room), C.uint64_t(len(room)), C.uintptr_t(in.descriptor),
		C.uint64_t(peer), C.uint64_t(from.Base), C.uint64_t(from.Key)))
}

// reap makes progress, and returns how many events there are.
func (p port) reap() (int, error) {
	count := C.shim_reap(p.c)
	return max(int(count), 0), p.explain(min(count, 0))
}

// event returns the slot of a finished operation, or -1, with the bytes that it received or why it failed.
func (p port) event(i int) (slot int, bytes int64, err error) {
	e := &p.c.events[i]
	if e.error != 0 {
		err = errors.New(C.GoString(C.shim_explain(p.c, e.error)))
		if reason := C.GoString(&p.c.text[0]); reason != "" && reason != err.Error() {
			err = fmt.Errorf("%w (%s)", err, reason)
		}
	}
	return int(e.slot), int64(e.bytes), err
}
