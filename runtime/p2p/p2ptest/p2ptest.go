// Package p2ptest runs the ranks of a job as goroutines of one test.
package p2ptest

import (
	"math/rand/v2"
	"sync"

	"tallympi/runtime/config"
	"tallympi/runtime/p2p"
	"tallympi/runtime/transport/shm"
	"tallympi/runtime/wire"
)

// T is the part of testing.T, and of rapid.T, that a job reports to.
type T interface {
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Job describes the ranks to run.
type Job struct {
	Ranks int
	// Hosts, if not nil, pretends that the ranks are on these hosts. All still talk through shared memory.
	Hosts []int32
	// Settings, if not nil, changes the defaults.
	Settings func(*config.Settings)
}

// Run calls body once for each rank, with the rank's engine entered, and returns when all have finalized.
// Ranks report with Errorf: a rank that stops early leaves its peers waiting.
func Run(t T, ranks int, body func(e *p2p.Engine)) { Job{Ranks: ranks}.Run(t, body) }

// Run is the package's Run for this job.
func (j Job) Run(t T, body func(e *p2p.Engine)) {
	engines := j.start(t)
	var ranks sync.WaitGroup
	for _, e := range engines {
		ranks.Go(func() {
			e.Enter()
			defer e.Leave()
			body(e)
			e.Quiesce()
		})
	}
	ranks.Wait()
	for _, e := range engines {
		e.Close()
	}
}

func (j Job) start(t T) []*p2p.Engine {
	cards := make([]string, j.Ranks)
	options := p2p.Options{
		Settings: config.Defaults(), Self: wire.Process{Job: rand.Uint64()}, Hosts: j.Hosts, Crowded: true,
		Cards: func(rank int) (string, error) { return cards[rank], nil },
		Fatal: func(err error) { t.Errorf("fatal: %v", err) },
	}
	if j.Hosts == nil {
		options.Hosts = make([]int32, j.Ranks)
	}
	if j.Settings != nil {
		j.Settings(&options.Settings)
	}
	engines := make([]*p2p.Engine, j.Ranks)
	for rank := range engines {
		var err error
		options.Self.Rank = int64(rank)
		if engines[rank], cards[rank], err = startRank(options); err != nil {
			t.Fatalf("rank %d cannot start: %v", rank, err)
		}
	}
	return engines
}

func startRank(options p2p.Options) (*p2p.Engine, string, error) {
	e, err := p2p.New(options)
	if err != nil {
		return nil, "", err
	}
	e.Enter()
	defer e.Leave()
	local, err := shm.New(options.Self, e.Segment())
	if err == nil {
		err = e.AddTransport(local)
	}
	if err != nil {
		return nil, "", err
	}
	card, err := e.Card(e.Self())
	return e, card, err
}
