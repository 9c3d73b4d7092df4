/* Go's monitor thread wakes every 20 us while calls keep coming, and would take a sixth of a pinned core. It is
 * given a coarse timer, and it alone: Go's other threads sleep for microseconds while the world waits to stop. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#define MONITOR_SLACK_NS (20 * 1000 * 1000)

/* The first thread that the library makes starts Go, and the first that Go makes is the monitor. */
enum { MONITOR = 1 };

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);

/* The linker sends this library's own calls here, and no other's. */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    static atomic_uint made;
    if (atomic_fetch_add(&made, 1) != MONITOR)
        return __real_pthread_create(thread, attributes, run, argument);
    const int slack = prctl(PR_GET_TIMERSLACK);
    prctl(PR_SET_TIMERSLACK, MONITOR_SLACK_NS);
    const int result = __real_pthread_create(thread, attributes, run, argument);
    prctl(PR_SET_TIMERSLACK, slack);
    return result;
}
