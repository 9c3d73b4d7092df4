/* Calls the program's functions with arguments of its own ABI. */
#include "translate.h"

/* Every callback takes integers and pointers alone, and a handle of 32 bits is the low half of its word. */
typedef int any_callback(uint64_t, ...);

static uint64_t pointed_to(uint64_t address) { return *(const uint64_t *)address; }

static int query_request(any_callback *function, uint64_t state, MPI_Status *ours) {
    their_status theirs = {0};
    status_out(ours, &theirs);
    const int code = function(state, &theirs);
    *ours = status_in(&theirs);
    return code_in(code);
}

static uint64_t safety(uint64_t ours) {
#ifdef THEIR_MPI_T_CB_REQUIRE_NONE
    return safety_out((int)ours);
#else
    return ours;
#endif
}

int adapt_callback(int kind, void (*untyped)(void), const uint64_t *a) {
    any_callback *function = (any_callback *)untyped;
    switch ((enum tally_callback_kind)(kind < 0 ? ~kind : kind)) {
    case TALLY_REDUCER:
        return function(a[0], a[1], a[2], &(uint64_t){handle_out(pointed_to(a[3]))});
    case TALLY_COMM_HANDLER:
    case TALLY_FILE_HANDLER:
    case TALLY_WIN_HANDLER:
    case TALLY_SESSION_HANDLER:
        return function((uint64_t)&(uint64_t){handle_out(pointed_to(a[0]))}, &(int){code_out(*(const int *)a[1])}, NULL, NULL);
    case TALLY_COPIER32:
    case TALLY_DELETER32:
    case TALLY_COMM_COPIER:
    case TALLY_COMM_DELETER:
    case TALLY_TYPE_COPIER:
    case TALLY_TYPE_DELETER:
    case TALLY_WIN_COPIER:
    case TALLY_WIN_DELETER:
        return code_in(function(handle_out(a[0]), a[1], a[2], a[3], a[4], a[5]));
    case TALLY_REQUEST_QUERY:
        return query_request(function, a[0], (MPI_Status *)a[1]);
    case TALLY_REQUEST_FREE:
    case TALLY_REQUEST_CANCEL:
        return code_in(function(a[0], a[1]));
    case TALLY_DATA_CONVERTER:
        return code_in(function(a[0], handle_out(a[1]), a[2], a[3], a[4], a[5]));
    case TALLY_DATA_EXTENT:
        return code_in(function(handle_out(a[0]), a[1], a[2]));
    case TALLY_EVENT_HANDLER:
        return function(a[0], a[1], safety(a[2]), a[3]);
    case TALLY_EVENT_FREE:
        return function(a[0], safety(a[1]), a[2]);
    case TALLY_EVENT_DROPPED:
        return function(a[0], a[1], a[2], safety(a[3]), a[4]);
    default: /* those of tally.h, which is for the standard ABI alone */
        return MPI_ERR_INTERN;
    }
}
