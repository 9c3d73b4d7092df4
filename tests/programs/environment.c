/* What a program can ask about MPI, before, during and after. */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static void check_phase(int initialized, int finalized) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int flag, major, minor, length;
    OK(MPI_Initialized(&flag));
    CHECK_EQ(flag, initialized);
    OK(MPI_Finalized(&flag));
    CHECK_EQ(flag, finalized);
    OK(MPI_Get_version(&major, &minor));
    CHECK(major == 5 && minor == 0);
    OK(MPI_Abi_get_version(&major, &minor));
    CHECK(major == 1 && minor == 0);
    OK(MPI_Get_library_version(version, &length));
    CHECK(strncmp(version, "Tally MPI", 9) == 0);
    CHECK_EQ(length, strlen(version));
}

static void *ask_if_main(void *flag) {
    OK(MPI_Is_thread_main(flag));
    return NULL;
}

static void check_threads(int level) {
    pthread_t other;
    int flag, provided;
    OK(MPI_Query_thread(&provided));
    CHECK_EQ(provided, level);
    ask_if_main(&flag);
    CHECK_EQ(flag, 1);
    CHECK_EQ(pthread_create(&other, NULL, ask_if_main, &flag), 0);
    pthread_join(other, NULL);
    CHECK_EQ(flag, 0);
}

static void check_name_and_time(void) {
    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int length;
    OK(MPI_Get_processor_name(name, &length));
    gethostname(host, sizeof host);
    CHECK_STR(name, host);
    CHECK_EQ(length, strlen(host));
    double before = MPI_Wtime();
    usleep(2000);
    CHECK(MPI_Wtime() - before >= 0.002);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
}

static void check_conversions(void) {
    MPI_Status status = {3, 4, 5, {0}}, back;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_SELF)) == MPI_COMM_SELF);
    CHECK_EQ(MPI_Type_toint(MPI_INT), 0x209);
    OK(MPI_Status_c2f(&status, fortran));
    CHECK(fortran[MPI_F_SOURCE] == 3 && fortran[MPI_F_TAG] == 4 && fortran[MPI_F_ERROR] == 5);
    OK(MPI_Status_f2c(fortran, &back));
    CHECK(memcmp(&status, &back, sizeof back) == 0);
    CHECK_EQ(MPI_Aint_diff(MPI_Aint_add(100, 28), 100), 28);

    int yes = -1, no = -1, is_set;
    OK(MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &is_set));
    CHECK(yes == 1 && no == 0 && is_set);
}

int main(int argc, char **argv) {
    const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE};
    int level = levels[argc > 1 ? atoi(argv[1]) : 0], provided;
    check_phase(0, 0);
    OK(MPI_Init_thread(NULL, NULL, level, &provided));
    CHECK_EQ(provided, level);
    check_phase(1, 0);
    check_threads(level);
    check_name_and_time();
    check_conversions();
    OK(MPI_Pcontrol(1, "more"));
    OK(MPI_Finalize());
    check_phase(1, 1);
    return 0;
}
