/* The indexes of predefined handles. */
#include "translate.h"

struct bucket by_theirs[BUCKETS];
uintptr_t by_ours[OUR_PREDEFINED_END];

static void add(uintptr_t key, uintptr_t ours) { *bucket_for(key) = (struct bucket){key, ours}; }

void add_synonym(uintptr_t theirs, MPI_Datatype ours) { add(key_of(theirs, (uintptr_t)MPI_DATATYPE_NULL), (uintptr_t)ours); }

/* A handle that their ABI lacks travels as if it were live. */
__attribute__((constructor)) static void index_predefined(void) {
    for (uintptr_t ours = 0; ours < OUR_PREDEFINED_END; ours++)
        by_ours[ours] = live_out(ours);
    for (const struct predefined *handle = predefined; handle->ours; handle++) {
        add(key_of(handle->theirs, handle->kind), handle->ours);
        by_ours[handle->ours] = handle->theirs;
    }
}

int handle_to_fortran(uintptr_t ours) {
    for (const struct predefined *handle = predefined; ours < OUR_PREDEFINED_END && handle->ours; handle++)
        if (handle->ours == ours)
            return handle->fortran;
    return (int)ours;
}

uintptr_t handle_from_fortran(int value, uintptr_t kind) {
    for (const struct predefined *handle = predefined; (uint32_t)value < FIRST_LIVE_HANDLE && handle->ours; handle++)
        if (handle->kind == kind && handle->fortran == value)
            return handle->ours;
    return (uint32_t)value;
}
