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

// Disconnect waits until all members have finished their messages, and drops those that nobody received.
// After it, Free gives back all that was held for members of other jobs. It returns early if one of them has died.
func (c *Comm) Disconnect() error {
	e := c.registry.engine
	e.WaitUntil(settled{c})
	err := c.Team().Barrier()
	e.DiscardWhere(c.owns)
	return err
}
