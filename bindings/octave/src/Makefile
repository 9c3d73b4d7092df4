# Builds the package's one library in the current folder, and a link to it for each function.
# TALLY is the prefix of Tally MPI: by default the one on the PATH, or else the one that made this package.

SOURCE    := $(dir $(lastword $(MAKEFILE_LIST)))
MKOCTFILE ?= mkoctfile
TALLY     ?= $(or $(patsubst %/bin/tally-info,%,$(realpath $(shell command -v tally-info))),$(file <$(SOURCE)prefix))
RUNPATH   ?= $(TALLY)/lib

CXX       := $(shell $(MKOCTFILE) -p CXX)
OCTAVE    := $(patsubst -I%,-isystem %,$(shell $(MKOCTFILE) -p INCFLAGS))
COMPILE   := $(CXX) -std=gnu++17 -O2 -fPIC -fvisibility-inlines-hidden -pthread $(OCTAVE) -I$(TALLY)/include -I. \
             -Wall -Wextra $(EXTRA_FLAGS)

SOURCES   := $(wildcard $(SOURCE)*.cc)
OBJECTS   := $(notdir $(SOURCES:.cc=.o))
FUNCTIONS := $(shell sed -n 's/^FUNCTION[A-Z_]*.\([A-Za-z_]*\),.*/\1/p' $(SOURCES))

.PHONY: all
all: __mpi__.oct
	@for name in $(FUNCTIONS); do ln -sf $< $$name.oct; done

# It is never unloaded, since values of its types and requests in progress outlive "clear all".
__mpi__.oct: $(OBJECTS)
	$(COMPILE) -shared -Wl,-Bsymbolic -Wl,-z,nodelete -o $@ $^ -L$(TALLY)/lib -lmpi_abi -Wl,-rpath,'$(RUNPATH)'

%.o: $(SOURCE)%.cc octave_api.h.gch
	$(COMPILE) -include octave_api.h -I$(SOURCE) -MMD -c -o $@ $<

octave_api.h.gch: $(SOURCE)octave_api.h
	$(COMPILE) -x c++-header -o $@ $<

-include $(OBJECTS:.o=.d)
