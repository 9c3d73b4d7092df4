package node

import (
	"os"

	"golang.org/x/sys/unix"

	"tallympi/runtime/launch/relay"
)

func (n *Node) connectInput(w *wiring, reads bool) error {
	switch {
	case !reads:
		w.standard[0] = w.nothing()
	case n.ownInput:
		w.standard[0] = unix.Stdin
	default:
		var pipe *os.File
		if pipe, w.standard[0] = w.pipe(writeEnd); w.err == nil {
			n.input = &feeder{pieces: relay.NewQueue[[]byte]()}
			go n.input.feed(pipe, n.emit)
		}
	}
	return w.err
}

// feeder passes the launcher's input to a rank on another host, no faster than the rank reads.
type feeder struct{ pieces *relay.Queue[[]byte] }

func (f *feeder) feed(pipe *os.File, emit func(relay.Event)) {
	defer func() { _ = pipe.Close() }()
	emit(relay.Event{Hungry: true})
	for range f.pieces.Ready() {
		for _, piece := range f.pieces.Take() {
			if _, err := pipe.Write(piece); err != nil || len(piece) == 0 {
				return
			}
			emit(relay.Event{Hungry: true})
		}
	}
}
