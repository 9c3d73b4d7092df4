/* Predefined handles, looked up by value: an argument that a call ignores may be any garbage. */
#include "translate.h"

#define BUCKET_BITS 9
#define BUCKETS (1 << BUCKET_BITS)
#define OUR_PREDEFINED_END 0x300

static struct bucket {
    uintptr_t key, ours;
} by_theirs[BUCKETS];

static const struct predefined *by_ours[OUR_PREDEFINED_END];

/* The kind is part of the key, since MPICH's null request and null message are one value. */
static struct bucket *bucket_for(uintptr_t key) {
    size_t i = key * 0x9e3779b97f4a7c15u >> (64 - BUCKET_BITS);
    while (by_theirs[i].key != key && by_theirs[i].ours)
        i = (i + 1) % BUCKETS;
    return &by_theirs[i];
}

static uintptr_t key_of(uintptr_t theirs, uintptr_t kind) { return theirs ^ kind << 52; }

static void add(uintptr_t key, uintptr_t ours) { *bucket_for(key) = (struct bucket){key, ours}; }

void add_synonym(uintptr_t theirs, MPI_Datatype ours) { add(key_of(theirs, (uintptr_t)MPI_DATATYPE_NULL), (uintptr_t)ours); }

__attribute__((constructor)) static void index_predefined(void) {
    for (const struct predefined *handle = predefined; handle->ours; handle++) {
        add(key_of(handle->theirs, handle->kind), handle->ours);
        by_ours[handle->ours] = handle;
    }
}

/* An unknown value is passed on, for the runtime to refuse by name. */
uintptr_t predefined_in(uintptr_t theirs, uintptr_t kind) {
    const uintptr_t ours = bucket_for(key_of(theirs, kind))->ours;
    return ours ? ours : theirs;
}

static const struct predefined *named(uintptr_t ours) { return ours < OUR_PREDEFINED_END ? by_ours[ours] : NULL; }

uintptr_t predefined_out(uintptr_t ours) { return named(ours) ? named(ours)->theirs : live_out(ours); }

int handle_to_fortran(uintptr_t ours) { return named(ours) ? named(ours)->fortran : (int)ours; }

uintptr_t handle_from_fortran(int value, uintptr_t kind) {
    for (uintptr_t ours = kind; (uint32_t)value < FIRST_LIVE_HANDLE && ours < OUR_PREDEFINED_END; ours++)
        if (named(ours) && named(ours)->kind == kind && named(ours)->fortran == value)
            return ours;
    return (uint32_t)value;
}
