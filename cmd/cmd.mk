# The programs in bin/. They are static, so that they start in a millisecond and run on any host.

.PHONY: commands
all: commands
commands:
	CGO_ENABLED=0 $(GO) build -o $(BUILD)/bin/ ./cmd/...
	@ln -sf mpiexec $(BUILD)/bin/mpirun
	@for name in mpicxx mpic++ mpifort mpif90 mpif77; do ln -sf mpicc $(BUILD)/bin/$$name; done
