// Programs with handlers, threads and peers.
#define _GNU_SOURCE
#include "scenarios.h"
#include <arpa/inet.h>
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>

static sigjmp_buf escape;
static char other_stack[1 << 16];
static void jump_out(int number) { siglongjmp(escape, 1); }
static void give_up(int number) { _exit(3); }
static void report(int number) { abort(); }

static void on_segv(void (*handler)(int)) {
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
}

SCENARIO(survived_fault) {
    on_segv(jump_out);
    return !sigsetjmp(escape, 1) && input(1) == 7 && *(int *)sink;
}

SCENARIO(fault_turned_into_exit) {
    on_segv(give_up);
    return input(1) == 7 && *(int *)sink; // finds invalid-access
}

SCENARIO(fault_turned_into_abort) {
    on_segv(report);
    return input(1) == 7 && *(int *)sink; // finds invalid-access SIGABRT
}

SCENARIO(failed_assertion) {
    assert(input(1) != 'x'); // finds abort SIGABRT
    return 0;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *take_lock(void *unused) { return (void *)(long)pthread_mutex_lock(&lock); }

SCENARIO(deadlock) {
    pthread_t thread;
    if (input(1) == 7)
        pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, take_lock, NULL);
    return pthread_join(thread, NULL);
}

static int bound(int type, int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int own = socket(AF_INET, type, 0);
    if (bind(own, (void *)&address, sizeof address) || (type == SOCK_STREAM && listen(own, 1)))
        exit(1);
    return own;
}

// It takes a login from one peer, and an order from the next.
SCENARIO(server) {
    char request[4] = "";
    for (int own = bound(SOCK_STREAM, 7000), is_in = 0;; is_in = !memcmp(request, "open", 4)) {
        int peer = accept(own, NULL, NULL);
        if (read(peer, request, 4) == 4 && is_in && request[2] == '!')
            abort(); // finds abort SIGABRT
        write(peer, "ok\n", 3);
        close(peer);
    }
}

SCENARIO(forking_daemon) {
    unsigned char request[2] = {1, 1};
    if (daemon(1, 1))
        return 1;
    recv(bound(SOCK_DGRAM, 7000), request, 2, 0);
    return 100 / (request[0] - 9); // finds division-by-zero
}

// Tries the test's own sockets, and waits for the test to look.
SCENARIO(reaches_out) {
    struct sockaddr_in address = {AF_INET, htons(atoi(getenv("PORT"))), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un named = {AF_UNIX, "mock.sock"};
    int pair[2];
    connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address);
    sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void *)&address, sizeof address);
    connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&named, sizeof named);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    bound(SOCK_STREAM, 0);
    daemon(1, 1);
    write(1, "done\n", 5);
    return input(1);
}

SCENARIO(starts_shell) {
    return system("echo > started");
}

SCENARIO(starts_script) {
    return execl("./script", "script", NULL);
}
