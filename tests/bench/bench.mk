# make bench PEERS='openmpi=/opt/openmpi mpich=/opt/mpich' BENCH='-n 4'
.PHONY: bench
bench: all
	scripts/deps bench
	$(GO) run ./tests/bench -plots $(BUILD)/plots $(BENCH) tally=$(BUILD) $(PEERS)
