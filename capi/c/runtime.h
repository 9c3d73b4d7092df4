/* How the exported functions of any ABI reach the runtime. */
#ifndef TALLY_RUNTIME_H
#define TALLY_RUNTIME_H

#include "entries.h"

#define CALL_SITE __builtin_return_address(0)

/* Gives a PMPI_ function its MPI_ name, which a profiler may take over. */
#define PROFILED(name) extern __typeof__(P##name) name __attribute__((weak, alias("P" #name)))

/* Returns the runtime, or NULL if it is neither loaded nor to be loaded. A Fortran library asks its C library. */
const struct tally_entries *tally_find(int load);

#pragma GCC visibility push(hidden)

/* NULL until the runtime is loaded. */
extern const struct tally_entries *tally_loaded;

/* Loads the runtime, or ends the process with the reason why it cannot. */
__attribute__((cold)) const struct tally_entries *tally_load(void);

#pragma GCC visibility pop

static inline const struct tally_entries *tally_runtime(void) {
    const struct tally_entries *loaded = __atomic_load_n(&tally_loaded, __ATOMIC_ACQUIRE);
    return __builtin_expect(loaded != NULL, 1) ? loaded : tally_load();
}

#endif
