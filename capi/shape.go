package main

// tallyCommShape leaves an invalid communicator for the call itself to report.
func tallyCommShape(h handle) (rank, peers, sources, destinations int) {
	e := comms.lookup(h)
	if e == nil || engine == nil {
		return 0, 0, 0, 0
	}
	if topology := e.object.Topology(); topology != nil {
		from, to := topology.Neighbors()
		sources, destinations = len(from), len(to)
	}
	return e.object.Rank(), e.object.Peers().Size(), sources, destinations
}
