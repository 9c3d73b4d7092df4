package fabric

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tallympi/runtime/config"
	"tallympi/runtime/datatype"
	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/transport/tcp"
	"tallympi/runtime/wire"
)

const messageBytes = 1 << 20

// end stands in for an engine with one peer, and takes one message at a time.
type end struct {
	transport.Network
	book     ledger.Ledger
	link     transport.Link
	message  []byte
	received int
}

func (e *end) Linked(_ wire.Process, link transport.Link) { e.link = link }
func (e *end) Broken(err error)                           { panic(err) }
func (e *end) Landing(*wire.Header) []byte                { return e.message[e.received:] }

func (e *end) Deliver(_ *wire.Header, payload []byte) bool {
	e.received += copy(e.message[e.received:], payload)
	return true
}

func (e *end) turn() {
	e.Serve(e)
	if e.Survey(); e.link != nil {
		e.link.Poll(e)
		e.link.Chase()
	}
}

// newEnd has no fabric if its budget is 0.
func newEnd(t *testing.T, rank, budget int64) *end {
	t.Setenv("FI_PROVIDER", "tcp;ofi_rxm")
	e, self, settings := &end{}, wire.Process{Job: 1, Rank: rank}, config.Defaults()
	settings.Transport, settings.TCPInclude, settings.FabricPinned, settings.FabricStrict = Name, []string{"lo"}, budget, true
	over, err := tcp.New(tcp.Options{Self: self, Settings: &settings, Heap: memory.NewHeap(memory.Private{}, &e.book)})
	require.NoError(t, err)
	over.SetJobSecret("secret")
	if e.Network = over; budget > 0 {
		e.Network, _, err = New(over, Options{Self: self, Settings: &settings, Ledger: &e.book, Broken: e.Broken})
		require.NoError(t, err)
	}
	e.message, err = memory.Map(messageBytes)
	require.NoError(t, err)
	t.Cleanup(func() {
		e.link.Close()
		e.Close()
		assert.Zero(t, e.book.Entry(ledger.Pinned).Bytes)
	})
	return e
}

func until(t *testing.T, a, b *end, done func() bool) {
	for start := time.Now(); !done(); memory.Yield() {
		require.Less(t, time.Since(start), 30*time.Second, "it never came about")
		a.turn()
		b.turn()
	}
}

func (e *end) dial(t *testing.T, other *end) {
	var err error
	e.link, err = e.Dial(wire.Process{Job: 1, Rank: 1}, other.Address())
	require.NoError(t, err)
}

// sendMore offers the rest of the message.
func (e *end) sendMore(sent *int64) {
	if body := datatype.Bytes(e.message); *sent < messageBytes {
		taken, _ := e.link.Send(&wire.Header{Envelope: wire.Envelope{Context: 1}, Kind: wire.Data}, &body, *sent, messageBytes)
		*sent += taken
	}
}

func TestDataArrivesWithinAnyBudget(t *testing.T) {
	for name, c := range map[string]struct {
		sender, receiver int64
		lent             bool
	}{
		"both pin":               {8 << 20, 8 << 20, true},
		"the sender pins a part": {1 << 20, 8 << 20, true},
		"the receiver cannot":    {8 << 20, 64 << 10, false},
		"it has no fabric":       {8 << 20, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := newEnd(t, 0, c.sender), newEnd(t, 1, c.receiver)
			pools := [2]int64{a.book.Entry(ledger.Pinned).Bytes, b.book.Entry(ledger.Pinned).Bytes}
			for i := range a.message {
				a.message[i] = byte(i % 251)
			}
			a.dial(t, b)
			var sent int64
			until(t, a, b, func() bool { a.sendMore(&sent); return sent == messageBytes && b.received == messageBytes })
			assert.True(t, bytes.Equal(a.message, b.message))
			assert.Equal(t, c.lent, b.book.Entry(ledger.Pinned).PeakBytes > pools[1])
			for i, e := range []*end{a, b} {
				assert.Equal(t, pools[i], e.book.Entry(ledger.Pinned).Bytes)
				assert.LessOrEqual(t, e.book.Entry(ledger.Pinned).PeakBytes, [2]int64{c.sender, c.receiver}[i])
			}
		})
	}
}

func TestACompletionErrorNamesTheOperationTheHostAndTheReason(t *testing.T) {
	a, b := newEnd(t, 0, 8<<20), newEnd(t, 1, 8<<20)
	a.dial(t, b)
	var sent int64
	lending := &a.link.(*Link).lending
	until(t, a, b, func() bool { a.sendMore(&sent); return lending.data != nil })
	port{}.release(lending.region) // the read will have a key that is no longer valid
	lending.region = region{}
	until(t, a, b, func() bool { return b.link.Err() != nil })
	assert.Regexp(t, `^a read with host \S+ over libfabric \(tcp;ofi_rxm on lo\) has failed: \w+`, b.link.Err().Error())
	assert.NotContains(t, b.link.Err().Error(), "Success")
	assert.Zero(t, b.received)
}

func TestHardwareComesFirstAndSoftwareOnlyWhenForced(t *testing.T) {
	offers := []offer{{0, "sockets", "lo"}, {1, "tcp;ofi_rxm", "eth0"}, {2, "tcp;ofi_rxm", "lo"}, {3, "verbs;ofi_rxm", "mlx5_0"}}
	usable, passedOver := rank(offers, false, nil)
	assert.Equal(t, offers[3:], usable)
	assert.Equal(t, []string{"sockets: it uses no fabric hardware", "tcp;ofi_rxm: it uses no fabric hardware"}, passedOver)
	usable, _ = rank(offers, true, []string{"l*"})
	assert.Equal(t, []offer{offers[3], offers[2], offers[0]}, usable)
}
