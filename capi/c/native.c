#include "native.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

static const struct tally_process *process(void) {
    static const struct tally_process not_loaded;
    const struct tally_entries *loaded = tally_find(0);
    return loaded ? loaded->process : &not_loaded;
}

static int answer(int *where, int value) {
    if (!where)
        return MPI_ERR_ARG;
    *where = value;
    return MPI_SUCCESS;
}

int native_abi_get_version(int *abi_major, int *abi_minor) {
    return answer(abi_major, MPI_ABI_VERSION) | answer(abi_minor, MPI_ABI_SUBVERSION);
}

int native_get_version(int *version, int *subversion) {
    return answer(version, MPI_VERSION) | answer(subversion, MPI_SUBVERSION);
}

int native_initialized(int *flag) { return answer(flag, __atomic_load_n(&process()->initialized, __ATOMIC_ACQUIRE)); }

int native_finalized(int *flag) { return answer(flag, __atomic_load_n(&process()->finalized, __ATOMIC_ACQUIRE)); }

int native_is_thread_main(int *flag) { return answer(flag, pthread_equal(process()->main_thread, pthread_self()) != 0); }

int native_query_thread(int *provided) { return answer(provided, process()->thread_level); }

int native_pcontrol(int level) {
    (void)level;
    return MPI_SUCCESS;
}

/* The mark is source.LabelMark. */
int native_set_place(const Tally_Place *place) {
    const struct tally_entries *loaded = tally_find(0);
    if (loaded)
        loaded->process->label = place ? (const void *)((uintptr_t)place | (uintptr_t)1 << 63) : NULL;
    return MPI_SUCCESS;
}

MPI_Aint native_aint_add(MPI_Aint base, MPI_Aint disp) { return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp); }

MPI_Aint native_aint_diff(MPI_Aint addr1, MPI_Aint addr2) { return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2); }

static double seconds(struct timespec t) { return (double)t.tv_sec + (double)t.tv_nsec * 1e-9; }

double native_wtime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return seconds(now);
}

double native_wtick(void) {
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC, &resolution);
    return seconds(resolution);
}

/* Appends text and a number, as printf is not safe in a signal handler. Returns the new end. */
static char *append(char *end, const char *text, int number) {
    char digits[12], *first = digits + sizeof digits;
    unsigned rest = number < 0 ? -(unsigned)number : (unsigned)number;
    *--first = '\0';
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    return stpcpy(stpcpy(end, text), first);
}

/* A signal handler may call this, even one that has interrupted Go. */
int native_abort(MPI_Comm comm, int errorcode) {
    const struct tally_process *state = process();
    const int status = errorcode % 256 == 0 && errorcode != 0 ? 1 : errorcode & 255;
    char line[128], *end;
    (void)comm;
    if (ftrylockfile(stdout) == 0)
        fflush_unlocked(stdout);
    end = stpcpy(append(line, "cmd=abort exitcode=", errorcode), "\n");
    if (!state->launcher || send(state->launcher, line, (size_t)(end - line), MSG_NOSIGNAL) < 0) {
        end = append(append(line, "tally: rank ", state->rank), ": called MPI_Abort with the code ", errorcode);
        *end++ = '\n';
        (void)!write(STDERR_FILENO, line, (size_t)(end - line));
    }
    _exit(status);
}
