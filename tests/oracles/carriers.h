// Ways to carry a byte from here to there and back. Each returns it, with whatever the calls on the
// way returned mixed in. No result depends on the schedule.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

typedef unsigned char byte;

static volatile unsigned trace;
static volatile byte box;
static volatile int flag;
static int ends[2];

static long saw(long result) {
    trace = trace * 31 + (result < 0 ? -errno : result);
    return result;
}

static void handle(int signal, void *handler, int flags) {
    sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void soon(void) { setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL); }
static void never(void) { setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL); }
static void set_flag(int signal) { flag = 1; }
static void close_ends(void) { close(ends[0]), close(ends[1]); }

static pthread_t start(void *(*work)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

static byte finish(pthread_t thread) {
    void *result;
    pthread_join(thread, &result);
    return (long)result;
}

// Threads

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t posted;
static __thread byte own = 7;

static void *await_condition(void *unused) {
    pthread_mutex_lock(&lock);
    while (!flag)
        pthread_cond_wait(&changed, &lock);
    own += box > 100 ? box : box ^ 5;
    pthread_mutex_unlock(&lock);
    return (void *)(long)own;
}

static byte by_condition(byte value) {
    flag = 0;
    pthread_t first = start(await_condition), second = start(await_condition);
    sched_yield();
    pthread_mutex_lock(&lock);
    box = value, flag = 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return finish(first) ^ finish(second) ^ own ^ value;
}

static void *set_after_post(void *unused) {
    sem_wait(&posted);
    box += 3, flag = 1;
    return NULL;
}

static byte by_spinning(byte value) {
    sem_init(&posted, 0, 0);
    saw(sem_timedwait(&posted, &(struct timespec){1}));
    flag = 0, box = value;
    pthread_t thread = start(set_after_post);
    sem_post(&posted);
    while (!flag) {}
    return finish(thread) + box;
}

// Pipes and sockets

static void *read_all(void *unused) {
    static byte buffer[1 << 14];
    byte last = 0;
    for (long count; (count = read(ends[0], buffer, sizeof buffer)) > 0;)
        last = buffer[count - 1];
    return (void *)(long)last;
}

static byte through_ends(byte value, int size) {
    static byte buffer[1 << 18];
    pthread_t thread = start(read_all);
    buffer[size - 1] = value;
    saw(write(ends[1], buffer, size)), close(ends[1]);
    value = finish(thread);
    return close(ends[0]), value;
}

static byte by_full_pipe(byte value) { return pipe(ends), through_ends(value, 70000); }
static byte by_socket_pair(byte value) { return socketpair(AF_UNIX, SOCK_STREAM, 0, ends), through_ends(value, 1 << 18); }

static int bound(int type, struct sockaddr_in *address) {
    int it = socket(AF_INET, type, 0);
    *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    bind(it, (void *)address, sizeof *address);
    getsockname(it, (void *)address, &(socklen_t){sizeof *address});
    return it;
}

static byte by_tcp(byte value) {
    struct sockaddr_in address;
    int door = bound(SOCK_STREAM, &address), other = socket(AF_INET, SOCK_STREAM, 0);
    saw(connect(other, (void *)&address, sizeof address)), saw(listen(door, 1));
    saw(bind(other, (void *)&address, sizeof address)), saw(recv(door, &value, 1, 0)), close(other);
    saw(connect(ends[1] = socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address));
    ends[0] = accept(door, NULL, NULL), close(door);
    saw(recv(ends[0], &value, 1, MSG_DONTWAIT));
    return through_ends(value, 3);
}

static byte by_udp(byte value) {
    struct sockaddr_in address, from;
    byte out[3] = {1, value, 3}, in[2];
    ends[0] = bound(SOCK_DGRAM, &address), ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
    saw(send(ends[1], out, 3, 0)), saw(sendto(ends[1], out, 3, 0, (void *)&address, sizeof address));
    saw(recv(ends[0], in, 1, MSG_PEEK | MSG_TRUNC));
    saw(recvfrom(ends[0], in, 2, 0, (void *)&from, &(socklen_t){sizeof from}));
    saw(from.sin_addr.s_addr), saw(recv(ends[0], in, 2, MSG_DONTWAIT));
    return close_ends(), in[1];
}

static byte by_packets(byte value) {
    byte in[2];
    socketpair(AF_UNIX, value & 1 ? SOCK_SEQPACKET : SOCK_STREAM, 0, ends);
    write(ends[1], &value, 1), write(ends[1], "!", 1), shutdown(ends[1], SHUT_WR);
    saw(read(ends[0], in, 2)), saw(send(ends[1], in, 1, MSG_NOSIGNAL));
    struct pollfd asked = {ends[0], POLLIN | POLLOUT | POLLRDHUP};
    saw(poll(&asked, 1, 0)), saw(asked.revents), close(ends[1]);
    saw(poll(&asked, 1, 0)), saw(asked.revents);
    return close(ends[0]), in[0];
}

static byte by_epoll(byte value) {
    struct epoll_event got[2];
    int all = epoll_create1(0), how = value & 2 ? EPOLLET : value & 4 ? EPOLLONESHOT : 0;
    pipe(ends);
    saw(epoll_ctl(all, EPOLL_CTL_MOD, ends[0], &(struct epoll_event){EPOLLIN}));
    saw(epoll_ctl(all, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN | how, {.u64 = 9}}));
    saw(epoll_wait(all, got, 2, 0)), write(ends[1], &value, 1);
    saw(epoll_wait(all, got, 2, -1)), saw(got->events), saw(got->data.u64);
    saw(epoll_wait(all, got, 2, 0)), write(ends[1], "!", 1), saw(epoll_wait(all, got, 2, 0));
    read(ends[0], &value, 1), close_ends(), saw(epoll_wait(all, got, 2, 0));
    return close(all), value;
}

static void *count_up(void *unused) { return box += 9, eventfd_write(ends[0], 2), NULL; }

static byte by_counters(byte value) {
    eventfd_t count;
    fd_set set;
    ends[0] = eventfd(0, EFD_SEMAPHORE), ends[1] = timerfd_create(CLOCK_MONOTONIC, 0), box = value;
    timerfd_settime(ends[1], 0, &(struct itimerspec){{0}, {0, 1000}}, NULL);
    pthread_t thread = start(count_up);
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    saw(select(ends[0] + 1, &set, NULL, NULL, NULL));
    saw(read(ends[0], &count, 4)), saw(read(ends[0], &count, 8)), saw(count);
    saw(read(ends[1], &count, 8)), saw(count), finish(thread);
    return close_ends(), box;
}

// Signals

static sigjmp_buf back;
static char *page;

static void add_value(int signal, siginfo_t *info, void *context) { box = box * 3 + info->si_value.sival_int, saw(info->si_code); }

static byte by_queued_signals(byte value) {
    sigset_t set, old;
    int signal = value & 8 ? SIGRTMIN + 1 : SIGUSR1;
    sigemptyset(&set), sigaddset(&set, signal), sigprocmask(SIG_BLOCK, &set, &old);
    handle(signal, add_value, SA_SIGINFO), box = value;
    sigqueue(getpid(), signal, (union sigval){1}), sigqueue(getpid(), signal, (union sigval){2});
    saw(sigsuspend(&old)), sigprocmask(SIG_SETMASK, &old, NULL);
    return box;
}

static byte by_waiting_for_a_signal(byte value) {
    sigset_t set, old;
    struct signalfd_siginfo info;
    sigemptyset(&set), sigaddset(&set, SIGUSR2), sigprocmask(SIG_BLOCK, &set, &old);
    int file = signalfd(-1, &set, SFD_NONBLOCK);
    if (value & 16)
        raise(SIGUSR2);
    saw(sigtimedwait(&set, NULL, &(struct timespec){0})), saw(read(file, &info, sizeof info));
    raise(SIGUSR2), saw(read(file, &info, sizeof info)), saw(info.ssi_signo);
    return close(file), sigprocmask(SIG_SETMASK, &old, NULL), value;
}

static void write_box(int signal) { write(ends[1], (byte *)&box, 1); }

static byte by_interrupted_read(byte value) {
    pipe(ends), box = value;
    handle(SIGALRM, set_flag, 0), soon(), saw(read(ends[0], &value, 1)), saw(sleep(100) > 90);
    handle(SIGALRM, write_box, SA_RESTART), saw(read(ends[0], &value, 1)), never();
    return close_ends(), value;
}

static byte by_timer(byte value) {
    handle(SIGALRM, set_flag, 0), flag = 0, soon();
    while (!flag) {}
    return never(), value;
}

static void open_page(int signal, siginfo_t *info, void *context) {
    saw((char *)info->si_addr - page), saw(info->si_code), mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

static byte by_mending_a_fault(byte value) {
    page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, open_page, SA_SIGINFO | SA_RESETHAND);
    *(volatile byte *)(page + 5) = value;
    value = page[5];
    return munmap(page, 4096), value;
}

static void jump_back(int signal) {
    stack_t stack;
    sigaltstack(NULL, &stack), saw(stack.ss_flags), siglongjmp(back, 1);
}

static byte by_leaving_a_fault(byte value) {
    static char other[1 << 15];
    sigaltstack(&(stack_t){other, 0, sizeof other}, NULL);
    handle(SIGSEGV, jump_back, SA_ONSTACK), box = value;
    if (!sigsetjmp(back, 1))
        box = *(value & 32 ? &box : NULL) + 1;
    return handle(SIGSEGV, SIG_DFL, 0), box;
}

// With an argument, inputs that far apart are tried, and a failure is only printed.
static int is_trying_all;
#define CHECK(holds) if (!(holds)) { if (is_trying_all) return __LINE__; abort(); }

static int run(byte value);

int main(int count, char **arguments) {
    is_trying_all = count > 1;
    if (!is_trying_all)
        return run(getchar());
    for (int value = 0; value < 256; value += atoi(arguments[1])) {
        trace = errno = 0;
        int line = run(value);
        printf("%d %x\n", line, trace);
    }
    return 0;
}
