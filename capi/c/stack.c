/* The caller's stack, for the checks. It must be read before Go is entered, as no unwinder gets back through Go. */
#include "stack.h"

#include <unwind.h>

#ifdef __x86_64__
enum { FRAME_POINTER = 6 };
#else
enum { FRAME_POINTER = 29 };
#endif

struct walk {
    struct tally_stack *stack;
    uintptr_t site;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *state) {
    const struct walk *walk = state;
    struct tally_stack *stack = walk->stack;
    const uintptr_t site = _Unwind_GetIP(context), low = _Unwind_GetCFA(context);
    if (stack->depth == 0 && site != walk->site)
        return _URC_NO_REASON;
    if (stack->depth > 0)
        stack->frames[stack->depth - 1].high = low;
    if (stack->depth == TALLY_MAX_FRAMES)
        return _URC_END_OF_STACK;
    stack->frames[stack->depth++] = (struct tally_frame){site, low, low, _Unwind_GetGR(context, FRAME_POINTER)};
    return _URC_NO_REASON;
}

void tally_read_stack(struct tally_stack *stack, const void *site) {
    struct walk walk = {stack, (uintptr_t)site};
    stack->depth = 0;
    if (!tally_process.label)
        _Unwind_Backtrace(add_frame, &walk);
}
