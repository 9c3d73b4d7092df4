/* The way into Go, and what the process must know about its threads, children and end. */
#include "cross.h"

#include <fenv.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime.h"
#include "stack.h"

#define CROSSINGS_PER_INSPECTION 4096

/* Linked into libtally.so, the standard ABI's functions have nothing to load. */
const struct tally_entries *tally_loaded = &tally_entries;
const struct tally_entries *tally_load(void) { return &tally_entries; }
const struct tally_entries *tally_find(__attribute__((unused)) int load) { return &tally_entries; }

__thread uint64_t tally_crossings __attribute__((tls_model("initial-exec")));
static pthread_key_t thread_end;

static void uncount_thread(void *unused) {
    (void)unused;
    __atomic_sub_fetch(&tally_process.threads, 1, __ATOMIC_RELAXED);
}

/* Go's own threads cannot block SIGCHLD and SIGPROF, and only their signal stacks have room for a handler. */
static void move_to_signal_stack(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
        action.sa_flags & SA_ONSTACK)
        return;
    action.sa_flags |= SA_ONSTACK;
    sigaction(number, &action, NULL);
}

static __attribute__((noinline)) void inspect_host(struct tally_call *call) {
    if (!pthread_getspecific(thread_end)) {
        pthread_setspecific(thread_end, &tally_crossings);
        __atomic_add_fetch(&tally_process.threads, 1, __ATOMIC_RELAXED);
        call->new_thread = true;
    }
    move_to_signal_stack(SIGCHLD);
    move_to_signal_stack(SIGPROF);
}

/* Go's threads do not exist in a child, and the rings belong to the parent. */
static void after_fork_in_child(void) {
    tally_process.forked = 1;
    tally_process.lane = NULL;
    tally_process.launcher = 0;
}

static int refuse_in_child(void) {
    static bool explained;
    if (!explained)
        fputs("tally: a process that was forked after MPI started cannot call MPI; its calls return MPI_ERR_OTHER\n", stderr);
    explained = true;
    return MPI_ERR_OTHER;
}

static void leave_job_at_exit(void) {
    if (tally_process.idle && !tally_process.forked)
        tally_entries.tally_exit(NULL);
}

/* glibc lets a handler call exit again, and then runs those that are left. */
static void fail_for_findings(int status, void *unused) {
    (void)unused;
    if (status == EXIT_SUCCESS && tally_process.failed && !tally_process.forked)
        exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void watch_process(void) {
    pthread_key_create(&thread_end, uncount_thread);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    on_exit(fail_for_findings, NULL);
    atexit(leave_job_at_exit);
}

static inline bool traps_are_on(void) {
#ifdef __x86_64__
    const unsigned all_masked = 0x1f80;
    return (__builtin_ia32_stmxcsr() & all_masked) != all_masked;
#else
    return fegetexcept() > 0;
#endif
}

/* Go panics at a floating-point trap. */
static __attribute__((noinline)) void dispatch_without_traps(struct tally_call *call) {
    fenv_t programs;
    feholdexcept(&programs);
    tally_dispatch(call);
    fesetenv(&programs);
}

static __attribute__((noinline)) void dispatch_with_stack(struct tally_call *call) {
    struct tally_stack stack;
    tally_read_stack(&stack, call->site);
    call->stack = &stack;
    if (traps_are_on())
        dispatch_without_traps(call);
    else
        tally_dispatch(call);
    call->stack = NULL;
}

/* No Go frame is on the stack by now, so the handler may throw or longjmp. */
static __attribute__((noinline)) void raise_error(struct tally_call *call) {
    const uint64_t args[6] = {(uint64_t)&call->object, (uint64_t)&call->raised};
    const int32_t raised = call->raised;
    tally_call_back(&call->handler, args);
    if (call->raised != raised && call->code == raised) /* programs clear the code to say that they dealt with it */
        call->code = call->raised;
}

int tally_cross(struct tally_call *call, uint32_t function, const void *site, tally_adapter *adapter) {
    if (__builtin_expect(tally_process.forked, 0))
        return refuse_in_child();
    call->function = function;
    call->code = MPI_SUCCESS;
    call->site = tally_site(site);
    call->adapter = adapter;
    call->new_thread = false;
    call->raised = MPI_SUCCESS;
    call->object = 0;
    call->stack = NULL;
    if (__builtin_expect(tally_crossings++ % CROSSINGS_PER_INSPECTION == 0, 0))
        inspect_host(call);
    if (__builtin_expect(tally_process.wants_stack, 0))
        dispatch_with_stack(call);
    else if (__builtin_expect(traps_are_on(), 0))
        dispatch_without_traps(call);
    else
        tally_dispatch(call);
    if (__builtin_expect(call->raised, 0))
        raise_error(call);
    return call->code;
}
