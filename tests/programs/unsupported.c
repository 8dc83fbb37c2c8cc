// What exploration cannot follow to the end.
#include "scenarios.h"
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

SCENARIO(other_program) {
    return execl("/proc/self/exe", "again", NULL);
}

SCENARIO(waiting_parent) {
    return fork() ? wait(NULL) : 0;
}

SCENARIO(other_family) {
    return socket(AF_NETLINK, SOCK_RAW, 0);
}

SCENARIO(unknown_call) {
    return syscall(4321);
}

SCENARIO(protected_block) {
    char *block = aligned_alloc(4096, 4096);
    mprotect(block, 4096, PROT_READ);
    return *block = 1;
}

SCENARIO(pending_output) {
    printf("%d", (int)input(1));
    return dup2(fileno(fopen("log", "w")), 1);
}

SCENARIO(lost_output) {
    printf("%d", (int)input(1));
    close(1);
    return fflush(stdout);
}

SCENARIO(mirrored_file) {
    int file = fileno(tmpfile());
    return mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0) == mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0);
}

SCENARIO(other_proc_file) {
    return access("/proc/self/oom_score", R_OK);
}

SCENARIO(limited_memory) {
    return setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, 1 << 20});
}

SCENARIO(many_mappings) {
    while (mmap(NULL, 4096, sink++ & 1, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {}
    abort();
}

SCENARIO(custom_instruction) {
    __asm__ volatile(".word 0x0c00700b");
    return 0;
}

SCENARIO(wide_argument) {
    lseek(0, 0, input(4));
    return 0;
}
