package shm

import (
	"math/bits"
	"sync/atomic"

	"tallympi/runtime/memory"
)

// Payloads too large for a ring travel in chunks, which the sender fills while the receiver empties
// earlier ones. One pool serves all of a rank's links, so its size does not depend on their number.
const (
	chunkBytes    = 32 << 10
	poolChunks    = 32
	chunksPerLink = poolChunks / 2 // a receiver that is stopped cannot starve the others
	leastFragment = 4 << 10
)

type chunks [poolChunks][chunkBytes]byte

// pool is the sender's account of its chunks. A chunk is free again once its frame is consumed.
type pool struct {
	region   memory.Region
	chunks   *chunks // nil until first used
	lent     uint32  // one bit a chunk
	borrower [poolChunks]*Link
	freeAt   [poolChunks]uint64 // the position in the borrower's ring after the chunk's frame
}

// lend returns a chunk for the frame that the link writes next.
func (p *pool) lend(link *Link) (chunk int, ok bool) {
	if p.chunks == nil {
		memory.Touch(p.region.Bytes)
		p.chunks = memory.As[chunks](p.region.Bytes)
	}
	if link.borrowed >= chunksPerLink || p.lent == 1<<poolChunks-1 {
		p.collect()
	}
	if link.borrowed >= chunksPerLink || p.lent == 1<<poolChunks-1 {
		return 0, false
	}
	chunk = bits.TrailingZeros32(^p.lent)
	p.lent |= 1 << chunk
	p.borrower[chunk], p.freeAt[chunk] = link, link.writer.Head+1
	link.borrowed++
	return chunk, true
}

// collect takes back the chunks whose frames were consumed.
func (p *pool) collect() {
	for lent := p.lent; lent != 0; lent &= lent - 1 {
		chunk := bits.TrailingZeros32(lent)
		if atomic.LoadUint64(p.borrower[chunk].writer.Consumed) >= p.freeAt[chunk] {
			p.takeBack(chunk)
		}
	}
}

// forgive takes back all chunks of a link that nobody reads any more.
func (p *pool) forgive(link *Link) {
	for chunk, borrower := range &p.borrower {
		if borrower == link {
			p.takeBack(chunk)
		}
	}
}

func (p *pool) takeBack(chunk int) {
	p.borrower[chunk].borrowed--
	p.borrower[chunk] = nil
	p.lent &^= 1 << chunk
}

// fragment returns how much of a transfer goes in one chunk.
// The receiver idles until the first arrives, so a short transfer is cut finer.
func fragment(transfer int64) int64 {
	return min(chunkBytes, max(leastFragment, memory.RoundUp(transfer/8, leastFragment)))
}
