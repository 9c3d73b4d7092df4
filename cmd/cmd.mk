# The programs in bin/, and the files that go with them.

# $(call aliases,FOLDER,FILE,NAMES)
aliases = for name in $(3); do ln -sf $(2) $(BUILD)/$(1)/$$name; done

.PHONY: commands
all: commands $(BUILD)/share/man/man1/mpiexec.1

# They are static, so that they start in a millisecond and run on any host.
commands:
	CGO_ENABLED=0 $(GO) build -ldflags=-w -o $(BUILD)/bin/ ./cmd/mpiexec ./cmd/mpicc ./cmd/tally-info
	@$(call aliases,bin,mpiexec,mpirun)
	@$(call aliases,bin,mpicc,mpicxx mpic++ mpifort mpif90 mpif77)

# CMake asks pkg-config for mpi-c, and Meson for ompi-c.
$(BUILD)/share/man/man1/mpiexec.1: $(shell find cmd/internal runtime/config runtime/launch/plan -type f)
	GOARCH= CGO_ENABLED=0 $(GO) run ./cmd/internal/support $(BUILD)
	@$(call aliases,lib/pkgconfig,tally-mpi.pc,mpi.pc mpi-c.pc mpi-cxx.pc ompi-c.pc ompi-cxx.pc)
	@$(call aliases,share/man/man1,mpiexec.1,mpirun.1)
	@$(call aliases,share/man/man1,mpicc.1,mpicxx.1 mpic++.1 mpifort.1 mpif90.1 mpif77.1)
	@$(call aliases,share/bash-completion/completions,mpiexec,mpirun tally-info)
