package rank

import (
	"crypto/rand"
	"fmt"
	"slices"

	"tallympi/runtime/config"
	"tallympi/runtime/p2p"
	"tallympi/runtime/transport"
	"tallympi/runtime/transport/tcp"
)

const secretKey = "secret"

// networkOpener returns what the engine makes its network with, or nil if the settings allow none.
func (r *Rank) networkOpener(settings *config.Settings) func(*p2p.Engine) (transport.Network, error) {
	if settings.Transport == "shm" {
		return nil
	}
	return func(e *p2p.Engine) (_ transport.Network, err error) {
		r.tcp, err = tcp.New(tcp.Options{Self: e.Process(e.Self()), Settings: e.Settings(), Heap: e.Heap(), Directory: e.ForeignAddress})
		return r.tcp, err
	}
}

// openNetwork listens from the start only if the job's own ranks need that. Rank 0 then draws the job's secret.
func (r *Rank) openNetwork(hosts []int32) error {
	if r.Settings.Transport != tcp.Name && slices.Min(hosts) == slices.Max(hosts) {
		return nil
	}
	if err := r.Engine.OpenNetwork(); err != nil || r.tcp == nil || r.Launcher.Rank() != 0 {
		return err
	}
	return r.Launcher.Put(secretKey, rand.Text())
}

// learnSecret follows the meeting that follows openNetwork.
func (r *Rank) learnSecret() error {
	if r.tcp == nil {
		return nil
	}
	secret, err := r.Launcher.Get(0, secretKey)
	if err != nil {
		return fmt.Errorf("cannot get the job's secret from rank 0; do all ranks have the same transport setting? %w", err)
	}
	r.tcp.SetJobSecret(secret)
	return nil
}
