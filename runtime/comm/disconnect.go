package comm

// settled is the condition that no send or receive on a communicator is under way.
type settled struct{ *Comm }

func (s settled) Done() bool {
	for request := range s.registry.engine.Requests() {
		if !request.Done() && s.carries(request) {
			return false
		}
	}
	return true
}

// Disconnect waits until all members have finished their messages.
// After it, Free gives back all that was held for members of other jobs. It returns early if one of them has died.
func (c *Comm) Disconnect() error {
	c.registry.engine.WaitUntil(settled{c})
	return c.Team().Barrier()
}
