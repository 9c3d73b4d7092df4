/* What Go's runtime would do to a host process, were it not prevented. The argument names one case. */
#include <errno.h>
#include <fenv.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "usage.h"

static void init(void) { OK(MPI_Init(NULL, NULL)); }

static void ask_version(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    OK(MPI_Get_library_version(version, &length));
}

static void ignore_error(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code; }

static void make_and_free_handle(void) {
    MPI_Errhandler handler;
    OK(MPI_Comm_create_errhandler(ignore_error, &handler));
    OK(MPI_Errhandler_free(&handler));
}

/* Each round leaves garbage in Go, where the version is formatted. COLLECTION rounds make it collect. */
enum { COLLECTION = 50000 };

static void churn(int rounds) {
    for (int i = 0; i < rounds; i++)
        ask_version();
}

static int child_status(pid_t child) {
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status;
}

static void asking_does_not_load(void) {
    int a, b;
    OK(MPI_Initialized(&a));
    OK(MPI_Finalized(&a));
    OK(MPI_Get_version(&a, &b));
    CHECK(MPI_Wtime() > 0);
    pid_t child = fork();
    init();
    churn(COLLECTION);
    OK(MPI_Finalize());
    if (child)
        CHECK_EQ(child_status(child), 0);
}

static void child_gets_errors(void) {
    MPI_Errhandler handler;
    int rank;
    init();
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    pid_t child = fork();
    if (!child) {
        CHECK_EQ(MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler), MPI_ERR_OTHER);
        CHECK_EQ(MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD), MPI_ERR_OTHER);
        CHECK_EQ(MPI_Finalize(), MPI_ERR_OTHER);
        exit(0);
    }
    CHECK_EQ(child_status(child), 0);
    CHECK_EQ(system("exit 3"), 3 << 8);
    OK(MPI_Finalize());
}

static long wakes_of_other_threads(void) {
    struct rusage all, mine;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &mine);
    return all.ru_nvcsw - mine.ru_nvcsw;
}

static void monitor_sleeps(void) {
    MPI_Errhandler handler;
    int slack = prctl(PR_GET_TIMERSLACK);
    init();
    CHECK_EQ(prctl(PR_GET_TIMERSLACK), slack);
    long before = wakes_of_other_threads();
    double start = MPI_Wtime(), now;
    for (double next = start; (now = MPI_Wtime()) < start + 0.2;)
        if (now > next) {
            OK(MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler));
            next = now + 5e-6;
        }
    CHECK_AT_MOST(wakes_of_other_threads() - before, (now - start) * 2500); /* it would be 10,000 a second */
    OK(MPI_Finalize());
}

static volatile sig_atomic_t handled;

static void use_much_stack(int number) {
    volatile char frame[100 << 10];
    for (size_t i = 0; i < sizeof frame; i += 8)
        frame[i] = (char)number;
    handled++;
}

static void count_signal(int number) { (void)number, handled++; }

static void tick_every(int microseconds) {
    struct itimerval every = {{0, microseconds}, {0, microseconds}};
    CHECK_EQ(setitimer(ITIMER_REAL, &every, NULL), 0);
}

static void churn_under_signals(void) {
    tick_every(200);
    while (handled < 500)
        churn(1000);
    tick_every(0);
    OK(MPI_Finalize());
}

static void early_handler_has_room(void) {
    signal(SIGALRM, use_much_stack);
    init();
    churn_under_signals();
}

static void late_handler_has_room(void) {
    init();
    churn(COLLECTION); /* a collection would shrink the stack */
    signal(SIGALRM, use_much_stack);
    churn_under_signals();
}

static void handler_on_go_threads_has_room(void) {
    struct sigaction action;
    init();
    signal(SIGPROF, count_signal);
    churn(5000);
    sigaction(SIGPROF, NULL, &action);
    CHECK(action.sa_flags & SA_ONSTACK);
    OK(MPI_Finalize());
}

static void sigwait_gets_signals(void) {
    sigset_t set;
    init();
    churn(COLLECTION);
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGTERM);
    usleep(20000);
    CHECK_EQ(sigtimedwait(&set, NULL, &(struct timespec){0, 0}), SIGTERM);
    OK(MPI_Finalize());
}

static void go_sends_no_signals(void) {
    signal(SIGURG, count_signal);
    init();
    churn(4 * COLLECTION);
    CHECK_EQ(handled, 0);
    raise(SIGURG);
    CHECK_EQ(handled, 1);
    OK(MPI_Finalize());
}

static void abort_job(int number) { MPI_Abort(MPI_COMM_WORLD, number); }

static void abort_from_handler(void) {
    int never;
    init();
    printf("unfinished line");
    signal(SIGALRM, abort_job);
    tick_every(20000);
    MPI_Recv(&never, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_setting(void) {
    ask_version();
    setenv("TALLY_SPIN", "soon", 1);
    init();
}

static void file_limit_stays(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 200;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    init();
    getrlimit(RLIMIT_NOFILE, &limit);
    CHECK_EQ(limit.rlim_cur, 200);
    OK(MPI_Finalize());
}

static void *enter_and_stay(void *all_entered) {
    make_and_free_handle();
    pthread_barrier_wait(all_entered);
    usleep(100000);
    return NULL;
}

static void many_threads(void) {
    pthread_t threads[40];
    pthread_barrier_t all_entered;
    int provided;
    OK(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided));
    pthread_barrier_init(&all_entered, NULL, 40);
    for (int i = 0; i < 40; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, enter_and_stay, &all_entered), 0);
    for (int i = 0; i < 40; i++)
        pthread_join(threads[i], NULL);
    OK(MPI_Finalize());
}

static void membarrier_is_registered_at_load(void) {
    ask_version();
    long offered = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    CHECK_EQ(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0,
             offered > 0 && offered & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

static void small_address_space(void) {
    CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){500 << 20, 500 << 20}), 0);
    init();
}

static void traps_stay_the_programs(void) {
    double huge = 1e308, sum = 1e308;
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    init();
    churn(COLLECTION);
    OK(MPI_Reduce_local(&huge, &sum, 1, MPI_DOUBLE, MPI_SUM));
    CHECK_EQ(fegetexcept(), traps);
    CHECK(sum > huge);
    OK(MPI_Finalize());
}

static void errors_need_no_fault(void) {
    init();
    signal(SIGSEGV, SIG_DFL);
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_CLASS(MPI_Comm_get_errhandler(MPI_COMM_WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, MPI_COMM_WORLD), MPI_ERR_BUFFER);
    OK(MPI_Finalize());
}

static void wild_pointer(void) {
    init();
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, (MPI_Errhandler *)0x12345678);
}

static void output_survives_an_error(void) {
    init();
    printf("unfinished");
    fputs(" line", fdopen(dup(STDOUT_FILENO), "w"));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRHANDLER_NULL);
}

static void handles_leave_memory_flat(void) {
    init();
    check_flat(make_and_free_handle, 40000);
    OK(MPI_Finalize());
}

static void make_garbage(void) {
    init();
    churn(COLLECTION);
    OK(MPI_Finalize());
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        CASE(asking_does_not_load), CASE(child_gets_errors), CASE(monitor_sleeps), CASE(early_handler_has_room),
        CASE(late_handler_has_room), CASE(handler_on_go_threads_has_room), CASE(sigwait_gets_signals),
        CASE(go_sends_no_signals), CASE(abort_from_handler), CASE(late_setting), CASE(file_limit_stays),
        CASE(many_threads), CASE(membarrier_is_registered_at_load), CASE(small_address_space),
        CASE(traps_stay_the_programs), CASE(errors_need_no_fault), CASE(wild_pointer), CASE(output_survives_an_error),
        CASE(handles_leave_memory_flat), CASE(make_garbage),
    };
    CHECK_EQ(argc, 2);
    find_case(argv[1], cases, sizeof cases / sizeof *cases)->run();
    return 0;
}
