// Package fabric moves frames over libfabric's reliable datagrams, which it loads at run time.
//
// Each link rides on a TCP link, which proves who the peer is, carries its fabric address, and tells of its death.
// Frames then travel as packets through a registered pool (packet.go), and long data is read straight from the
// sender's memory (loan.go). If the peer has no fabric, or another kind, the TCP link carries the frames itself.
package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"tallympi/runtime/config"
	"tallympi/runtime/ledger"
	"tallympi/runtime/memory"
	"tallympi/runtime/transport"
	"tallympi/runtime/transport/tcp"
	"tallympi/runtime/wire"
)

// Name is the value of the transport setting that forces the fabric.
const Name = "fabric"

// Providers make progress only when they are called, and not all can wake a sleeper. So a timer wakes one too.
const (
	busyTick = time.Millisecond
	idleTick = 20 * time.Millisecond

	// choreInterval spaces out the system calls that a polling rank makes for the TCP links.
	choreInterval = 20 * time.Microsecond
	// busyPatience multiplies tcp_timeout, for a provider that takes no packet from a rank that keeps trying.
	busyPatience = 10
)

// Options are what a transport needs from its rank.
type Options struct {
	Self     wire.Process
	Ranks    int // of the job
	Settings *config.Settings
	Ledger   *ledger.Ledger
	Broken   func(error)
}

// Transport is a rank's endpoint. It takes over the TCP transport, whose name and address it goes by.
type Transport struct {
	*tcp.Transport
	options Options
	ledger  *ledger.Ledger
	born    time.Time

	port   port
	chosen offer
	pool   pool

	links   map[uint64]*Link // by token
	overTCP int              // links that need their TCP link at every poll
	host    host

	traffic, timer          int
	tick                    time.Duration
	lastChores, lastStirred time.Duration
	stirred                 bool // an operation has begun or ended since the last call of chores
	ticks                   [8]byte
}

// New opens the best endpoint that there is. The report says which, and why others were passed over.
func New(over *tcp.Transport, options Options) (_ *Transport, report string, err error) {
	t := &Transport{
		Transport: over, options: options, ledger: options.Ledger, born: time.Now(), links: map[uint64]*Link{}, traffic: -1, timer: -1,
	}
	var offers []offer
	if t.port, offers, err = loadPort(options.Settings.FabricStrict, options.Ranks); err != nil {
		return nil, "", fmt.Errorf("cannot use libfabric: %w; it must be installed, with a provider of reliable datagrams that FI_PROVIDER allows", err)
	}
	usable, passedOver := rank(offers, options.Settings.Transport == Name, options.Settings.TCPInclude)
	for _, o := range usable {
		if err = t.open(o); err == nil {
			kind := fnv.New64a()
			_, _ = fmt.Fprint(kind, o.provider, len(t.port.name()))
			over.OfferFabric(kind.Sum64())
			return t, strings.Join(append([]string{fmt.Sprintf("libfabric: using %v, with up to %d bytes pinned", o, t.pool.budget)}, passedOver...), "\n  passed over "), nil
		}
		passedOver = append(passedOver, fmt.Sprintf("%v: %v", o, err))
		t.shut()
	}
	t.port.unload()
	return nil, "", fmt.Errorf("libfabric has no provider to use: %s", strings.Join(passedOver, "; "))
}

func (t *Transport) open(o offer) (err error) {
	t.chosen = o
	t.pool.shape(budgetFor(t.options.Settings.FabricPinned))
	if err = t.port.open(o, len(t.pool.slots)); err != nil {
		return err
	}
	if err = t.openPool(); err != nil {
		return err
	}
	if t.traffic, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	if t.timer, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return err
	}
	return cmp.Or(t.watch(unix.EPOLL_CTL_ADD, t.timer), t.watch(unix.EPOLL_CTL_ADD, t.Transport.Traffic()))
}

func (t *Transport) watch(operation, descriptor int) error {
	if descriptor < 0 {
		return nil
	}
	return unix.EpollCtl(t.traffic, operation, descriptor, &unix.EpollEvent{Events: unix.EPOLLIN})
}

func (t *Transport) shut() {
	t.closePool()
	for _, descriptor := range []*int{&t.traffic, &t.timer} {
		if *descriptor >= 0 {
			_ = unix.Close(*descriptor)
		}
		*descriptor = -1
	}
}

// Close implements transport.Transport.
func (t *Transport) Close() {
	t.shut()
	t.port.unload()
	t.Transport.Close()
}

// Traffic implements transport.Network.
func (t *Transport) Traffic() int { return t.traffic }

// Dial implements transport.Transport.
func (t *Transport) Dial(peer wire.Process, address string) (transport.Link, error) {
	control, err := t.Transport.Dial(peer, address)
	if err != nil {
		return nil, err
	}
	return t.newLink(peer, control), nil
}

// host passes on the links that peers dial.
type host struct {
	transport.Host
	transport *Transport
}

func (h *host) Linked(peer wire.Process, control transport.Link) {
	h.Host.Linked(peer, h.transport.newLink(peer, control))
}

// Serve implements transport.Transport.
func (t *Transport) Serve(engine transport.Host) {
	t.host = host{engine, t}
	t.Transport.Serve(&t.host)
}

// Survey implements transport.Network.
func (t *Transport) Survey() {
	if t.overTCP > 0 {
		t.Transport.Survey()
	}
	if err := t.reap(); err != nil {
		t.options.Broken(fmt.Errorf("libfabric (%v) has failed: %w", t.chosen, err))
	}
}

func (t *Transport) reap() error {
	if err := t.post(); err != nil {
		return err
	}
	count, err := t.port.reap()
	for i := range count {
		t.stirred = true
		t.finished(t.port.event(i))
	}
	return err
}

// finished deals with the end of an operation.
func (t *Transport) finished(index int, bytes int64, err error) {
	p := &t.pool
	if index < 0 {
		return // of an injected packet, or a connection. Its TCP link knows which peer is gone.
	}
	s := &p.slots[index]
	if p.receives(index) {
		// A failed receive names no peer. If it was a peer's doing, that peer's send fails too.
		if s.bytes = bytes; err != nil || bytes < headBytes || bytes > p.slotBytes || !t.arrived(index) {
			p.unposted = append(p.unposted, index)
		}
		return
	}
	link, operation := s.link, "a send"
	if s.reads {
		operation, link.borrowed.done = "a read", true
	}
	*s, p.idle = slot{}, append(p.idle, index)
	if link.underWay--; err != nil {
		link.failed(operation, err)
	}
	link.retireIfIdle()
}

func (t *Transport) arrived(slot int) bool {
	h := memory.As[head](t.pool.room(slot))
	link := t.links[h.Token]
	return link != nil && link.arrive(slot, h)
}

func (t *Transport) now() time.Duration { return time.Since(t.born) }

// chores does for all links what is too slow for each poll. The engine's owner comes here before it sleeps.
func (t *Transport) chores() {
	now := t.now()
	if t.stirred { // it will look again before it sleeps, or else the timer will wake it soon
		t.stirred, t.lastStirred = false, now
		if t.setTick(busyTick); now < t.lastChores+busyTick {
			return
		}
	} else if now < t.lastChores+choreInterval {
		return
	}
	t.lastChores = now
	_, _ = unix.Read(t.timer, t.ticks[:])
	t.Transport.Survey()
	busy := now < t.lastStirred+idleTick || t.port.wait() < 0 || len(t.pool.idle) < len(t.pool.slots)/2
	for _, link := range t.links {
		if link.mode == overFabric {
			link.watchControl()
		}
		busy = busy || link.blocked || link.busySince != 0 || len(link.inbox) > 0
	}
	if t.port.wait() >= 0 && !t.port.arm() {
		busy = true
	}
	if busy {
		t.setTick(busyTick)
	} else {
		t.setTick(idleTick)
	}
}

// setTick starts or changes the timer, or stops it with 0. The queue's descriptor is watched while it runs.
func (t *Transport) setTick(tick time.Duration) {
	if tick == t.tick {
		return
	}
	var err error
	if t.tick == 0 {
		err = t.watch(unix.EPOLL_CTL_ADD, t.port.wait())
	} else if tick == 0 {
		err = t.watch(unix.EPOLL_CTL_DEL, t.port.wait())
	}
	t.tick = tick
	every := unix.NsecToTimespec(int64(tick))
	if err = errors.Join(err, unix.TimerfdSettime(t.timer, 0, &unix.ItimerSpec{Interval: every, Value: every}, nil)); err != nil {
		t.options.Broken(fmt.Errorf("cannot wait for libfabric: %w", err))
	}
}
