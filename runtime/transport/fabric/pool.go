package fabric

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
)

const (
	mostSlots, mostSlotBytes   = 128, 16 << 10
	leastSlots, leastSlotBytes = 16, 4 << 10
	mostBudget                 = 1 << 30
)

// pool is the registered memory that packets go through, and the budget for all that is registered.
// The first half of the slots receive, and the second half send.
type pool struct {
	pages     []byte
	region    region
	slotBytes int64
	slots     []slot
	idle      []int // sending slots
	unposted  []int // receiving slots that the provider has yet to take

	budget, pinned int64
}

type slot struct {
	link  *Link // that it sends or reads for
	reads bool
	bytes int64 // received
}

// budgetFor works from the total, so it never shrinks. The provider's own queues get the other half of the limit.
func budgetFor(setting int64) int64 {
	var limit unix.Rlimit
	if setting > 0 {
		return setting
	}
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil {
		return 0
	}
	return int64(min(limit.Cur/2, mostBudget))
}

// shape gives the pool at most half of the budget, unless that is less than the least that works.
func (p *pool) shape(budget int64) {
	count := int64(mostSlots)
	for p.slotBytes = mostSlotBytes; count*p.slotBytes > budget/2 && p.slotBytes > leastSlotBytes; {
		if count > leastSlots {
			count /= 2
		} else {
			p.slotBytes /= 2
		}
	}
	p.budget, p.slots = budget, make([]slot, count)
}

func (p *pool) room(slot int) []byte { return p.pages[int64(slot)*p.slotBytes:][:p.slotBytes] }

// window leaves half of the receiving slots for other links, and for receipts.
func (p *pool) window() int64 { return int64(len(p.slots) / 4) }

func (p *pool) receives(slot int) bool { return slot < len(p.slots)/2 }

func (t *Transport) openPool() (err error) {
	p := &t.pool
	if p.pages, err = memory.Map(int64(len(p.slots)) * p.slotBytes); err != nil {
		return err
	}
	memory.Touch(p.pages)
	if p.region, err = t.port.register(p.pages, false); err != nil {
		return fmt.Errorf("%w, for %d bytes; see ulimit -l", err, len(p.pages))
	}
	t.count(p.pages, 1)
	for i := range p.slots {
		if !p.receives(i) {
			p.idle = append(p.idle, i)
		} else if i < t.port.mostReceives() {
			p.unposted = append(p.unposted, i)
		}
	}
	return t.post()
}

func (t *Transport) closePool() {
	p := &t.pool
	if t.port.close(p.region); p.region.handle != 0 {
		t.count(p.pages, -1)
	}
	memory.Unmap(p.pages)
	*p = pool{}
}

// post hands the free receiving slots to the provider.
func (t *Transport) post() error {
	for p := &t.pool; len(p.unposted) > 0; p.unposted = p.unposted[:len(p.unposted)-1] {
		slot := p.unposted[len(p.unposted)-1]
		if err := t.port.receive(slot, p.room(slot), p.region); errors.Is(err, errBusy) {
			break
		} else if err != nil {
			return fmt.Errorf("fi_recv: %w", err)
		}
	}
	return nil
}

// pagesOf returns the size of the pages that a block touches, which is what registering it pins.
func pagesOf(block []byte) int64 {
	address := memory.Address(block)
	return memory.RoundUp(address+int64(len(block)), memory.PageSize()) - address&^(memory.PageSize()-1)
}

func (t *Transport) count(block []byte, sign int64) {
	t.pool.pinned += sign * pagesOf(block)
	t.ledger.Adjust(ledger.Pinned, sign, sign*pagesOf(block))
}

// pin registers the program's memory for one transfer. Nothing is cached, so nothing need watch the allocator.
// If the budget or the provider says no, the caller copies.
func (t *Transport) pin(block []byte, remote bool) (region, bool) {
	if t.pool.pinned+pagesOf(block) > t.pool.budget {
		return region{}, false
	}
	r, err := t.port.register(block, remote)
	if err == nil {
		t.count(block, 1)
	}
	return r, err == nil
}

func (t *Transport) unpin(block []byte, r region) {
	t.port.release(r)
	t.count(block, -1)
}
