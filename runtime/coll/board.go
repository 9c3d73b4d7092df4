package coll

import (
	"sync/atomic"

	"tallympi/runtime/memory"
	"tallympi/runtime/p2p"
)

// A board is memory that the ranks of a team on one host all map. Each has a column that only it writes, where it posts
// its data in pieces for the others to read in place. Collectives use the board in turns, in the order of their calls.
//
// A piece is named by a stamp, which counts turns and then pieces. A rank's cursor is the first stamp that it may
// still read, so a post can be overwritten once all cursors have passed it.
const (
	maxBoardRanks = 32 // each rank reads all columns, so more ranks are better served by several boards

	postsPerColumn = 32
	postBytes      = 512
	binsPerColumn  = 8
	binBytes       = 64 * kib // a rank's bins stay in its second-level cache

	cacheLine = 64
)

// post announces a piece. A short piece lies within it, and a longer one in a bin.
type post struct {
	stamp   uint64 // written last
	reduced uint64 // the stamp again, once the writer's share of the piece holds a result
	total   int64  // of all the pieces, as the writer understands the call
	at      int64  // where the piece lies in the column
	tiny    [cacheLine - 32]byte
	brief   [postBytes - cacheLine]byte // apart from the line that readers poll
}

type column struct {
	posts [postsPerColumn]post
	bins  [binsPerColumn][binBytes]byte
}

// lone keeps a word clear of the pairs of lines that processors fetch together.
type lone struct {
	value uint64
	_     [2*cacheLine - 8]byte
}

// masthead comes before the columns.
type masthead struct {
	cursors  [maxBoardRanks]lone
	stalled  lone // ranks that wait for cursors to move
	departed lone // ranks that will not look at the board again
}

func mastheadBytes() int64 { return memory.RoundUp(memory.SizeOf[masthead](), memory.PageSize()) }

func boardBytes(ranks int) int64 { return mastheadBytes() + int64(ranks)*memory.SizeOf[column]() }

// terms are what a board's owner finds of its host, for all ranks to go by.
type terms struct{ crowded, oneCopy bool }

// board is one rank's view.
type board struct {
	Seat
	engine  *p2p.Engine
	columns []column
	rank    int
	others  int // how many

	stalled, owesWake bool

	// For the exchange whose turn it is.
	totals [maxBoardRanks]int64
	folder

	region     memory.Region
	cacheShare int64 // the last-level cache, divided among the ranks
	terms
}

func stampOf(turn uint64, piece int64) uint64 { return turn<<PieceBits + uint64(piece) }

// before compares stamps, which wrap around.
func before(a, b uint64) bool { return int64(a-b) < 0 }

func (b *board) postOf(rank int, piece int64) *post {
	return &b.columns[rank].posts[(b.turn*TurnStride+uint64(piece))%postsPerColumn]
}

// posted returns a rank's post of a piece of this turn, or nil if that is still to come.
func (b *board) posted(rank int, piece int64) *post {
	if p := b.postOf(rank, piece); atomic.LoadUint64(&p.stamp) == stampOf(b.turn, piece) {
		return p
	}
	return nil
}

// payload returns a column from the start of a post's piece on.
func (b *board) payload(rank int, p *post) []byte { return memory.BytesOf(&b.columns[rank])[p.at:] }

// reserve returns room for this rank's next piece, unless readers are too far behind. Publish must follow.
func (b *board) reserve(piece, bytes int64) (room []byte, ok bool) {
	p := b.postOf(b.rank, piece)
	inBin := bytes > int64(len(p.brief))
	if !b.passed(p.stamp) || inBin && !b.passed(b.binStamps[b.nextBin]) {
		b.setStalled(true)
		return nil, false
	}
	b.setStalled(false)
	switch {
	case inBin:
		return b.takeBin(stampOf(b.turn, piece)), true
	case bytes > int64(len(p.tiny)):
		return p.brief[:], true
	}
	return p.tiny[:], true
}

func (b *board) takeBin(stamp uint64) []byte {
	bins, bin := &b.columns[b.rank].bins, b.nextBin
	if b.binsTouched == 0 {
		memory.Touch(memory.BytesOf(&b.columns[b.rank]))
		b.binsTouched = 1
	}
	b.binStamps[bin], b.nextBin = stamp, (bin+1)%binsPerColumn
	return bins[bin][:]
}

func (b *board) publish(piece int64, room []byte, total int64) {
	p := b.postOf(b.rank, piece)
	p.total, p.at = total, memory.Address(room)-memory.Address(memory.BytesOf(&b.columns[b.rank]))
	memory.StoreRelease64(&p.stamp, stampOf(b.turn, piece))
}

// passed says whether all ranks are done with a stamp. It reads their cursors only when it must.
func (b *board) passed(stamp uint64) bool { return before(stamp, b.floor) || b.raiseFloor(stamp) }

func (b *board) raiseFloor(stamp uint64) bool {
	floor := b.head.cursors[b.rank].value
	for rank := range b.columns {
		cursor := atomic.LoadUint64(&b.head.cursors[rank].value)
		if !before(stamp, cursor) {
			return false
		}
		if before(cursor, floor) {
			floor = cursor
		}
	}
	b.floor = floor
	return true
}

func (b *board) setStalled(stalled bool) {
	if stalled == b.stalled {
		return
	}
	if b.stalled = stalled; stalled {
		atomic.AddUint64(&b.head.stalled.value, 1)
	} else {
		atomic.AddUint64(&b.head.stalled.value, ^uint64(0))
	}
}

// moveCursor promises not to read anything before a stamp again.
func (b *board) moveCursor(stamp uint64) {
	memory.StoreRelease64(&b.head.cursors[b.rank].value, stamp)
	if atomic.LoadUint64(&b.head.stalled.value) != 0 {
		b.wakeAll()
	}
}

func (b *board) endTurn() {
	b.setStalled(false)
	b.turn++
	b.moveCursor(stampOf(b.turn, 0))
	if b.turn <= b.issued {
		b.engine.Notify()
	}
	if b.turn%Epoch == 0 {
		b.forgetOldStamps()
	}
}

// forgetOldStamps brings up to date the stamps that would otherwise, after hours, wrap around into the future.
func (b *board) forgetOldStamps() {
	old := stampOf(b.turn-Epoch/2, 0)
	for i := range b.columns[b.rank].posts {
		if p := &b.columns[b.rank].posts[i]; before(p.stamp, old) {
			memory.StoreRelease64(&p.stamp, old)
		}
	}
	for i, stamp := range b.binStamps {
		if before(stamp, old) {
			b.binStamps[i] = old
		}
	}
	b.floor = old
}

// wakeAll is put off among crowded ranks until this one can go no further, since a rank that wakes takes its core.
func (b *board) wakeAll() {
	if b.owesWake = true; !b.crowded {
		b.settleWakes()
	}
}

func (b *board) settleWakes() {
	if !b.owesWake {
		return
	}
	b.owesWake = false
	for _, bell := range b.bells[:b.others] {
		bell.Ring()
	}
}
