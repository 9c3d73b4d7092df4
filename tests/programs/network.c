/* What TCP adds to a job: its ports, its progress, and its faults. Each case needs two ranks. */
#include <linux/filter.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "usage.h"

enum { MOST_DESCRIPTORS = 256 };
#define WORLD MPI_COMM_WORLD

static int option(int descriptor, int name) {
    int value = -1;
    getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* Returns this process's first TCP socket that listens, or that does not, or -1. */
static int tcp_socket(int listening) {
    for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++)
        if (option(descriptor, SO_PROTOCOL) == IPPROTO_TCP && option(descriptor, SO_ACCEPTCONN) == listening) return descriptor;
    return -1;
}

static void exchange(void) {
    static char out[70000], in[sizeof out];
    int peer = 1 - world_rank();
    OK(MPI_Sendrecv(out, sizeof out, MPI_BYTE, peer, 0, in, sizeof in, MPI_BYTE, peer, 0, WORLD, MPI_STATUS_IGNORE));
    for (int i = 0; i < 5; i++) OK(MPI_Send(out, 8, MPI_BYTE, peer, 0, WORLD));
    for (int i = 0; i < 5; i++) OK(MPI_Recv(in, 8, MPI_BYTE, peer, 0, WORLD, MPI_STATUS_IGNORE));
}

static void no_port(void) {
    exchange();
    CHECK_EQ(tcp_socket(1), -1);
    CHECK_EQ(tcp_socket(0), -1);
}

static void strangers(void) {
    struct sockaddr_storage own;
    socklen_t length = sizeof own;
    CHECK_EQ(getsockname(tcp_socket(1), (struct sockaddr *)&own, &length), 0);
    long descriptors = descriptor_count();
    int callers[100];
    for (int i = 0; i < 100; i++) {
        static const char noise[1000] = "GET / HTTP/1.0\r\n\r\n";
        callers[i] = socket(own.ss_family, SOCK_STREAM, 0);
        CHECK_EQ(connect(callers[i], (struct sockaddr *)&own, length), 0);
        CHECK_EQ(send(callers[i], noise, i * 10, 0), i * 10);
    }
    exchange();
    CHECK_AT_MOST(descriptor_count() - descriptors - 100, 20);
    for (int i = 0; i < 100; i++) close(callers[i]);
}

/* The sender leaves MPI until the receiver's signal, which comes only when all has arrived. */
static void sender_away(void) {
    enum { COUNT = 10 };
    static char data[COUNT][8 << 20];
    MPI_Request requests[COUNT];
    int sender = getpid(), caught;
    sigset_t arrived;
    sigemptyset(&arrived);
    sigaddset(&arrived, SIGUSR1);
    sigprocmask(SIG_BLOCK, &arrived, NULL);
    OK(MPI_Bcast(&sender, 1, MPI_INT, 0, WORLD));
    for (long first_bytes = 8; first_bytes <= 8 << 20; first_bytes <<= 10) {
        for (int i = 0; i < COUNT; i++) {
            int bytes = i == 0 ? first_bytes : 8;
            if (world_rank() == 0) OK(MPI_Isend(data[i], bytes, MPI_BYTE, 1, i, WORLD, &requests[i]));
            else OK(MPI_Irecv(data[i], bytes, MPI_BYTE, 0, i, WORLD, &requests[i]));
        }
        if (world_rank() == 0) CHECK_EQ(sigwait(&arrived, &caught), 0);
        OK(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE));
        if (world_rank() == 1) CHECK_EQ(kill(sender, SIGUSR1), 0);
    }
}

static void flat(void) { check_flat(exchange, 4000); }

static void wait_for_rank_1(void) {
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL));
    if (world_rank() == 1) pause();
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 9, WORLD, MPI_STATUS_IGNORE);
}

static void cut_link(void) {
    exchange();
    OK(MPI_Barrier(WORLD));
    if (world_rank() == 1) {
        struct sock_fprog drop = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0)};
        CHECK_EQ(setsockopt(tcp_socket(0), SOL_SOCKET, SO_ATTACH_FILTER, &drop, sizeof drop), 0);
    }
    wait_for_rank_1();
}

static void killed(void) {
    exchange();
    if (world_rank() == 1) raise(SIGKILL);
    wait_for_rank_1();
}

static const struct test_case cases[] = {
    CASE(no_port), CASE(strangers), CASE(sender_away), CASE(flat), CASE(cut_link), CASE(killed),
};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
