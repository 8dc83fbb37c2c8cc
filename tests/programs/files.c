// Programs whose answer depends on how files behave.
#define _GNU_SOURCE
#include "scenarios.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

SCENARIO(opens) {
    if (open(arguments[0], O_RDONLY) >= 0)
        abort();
    return 0;
}

SCENARIO(opens_a_file) {
    char byte;
    if (read(open(arguments[0], O_RDONLY), &byte, 1) == 1 && byte == 'h')
        abort();
    return 0;
}

// Two unknown names are one file only if they are the same.
SCENARIO(creates_one_and_finds_another) {
    if (creat(arguments[0], 0600) >= 0 && !strchr(arguments[0], '/') && !unlink(arguments[1]) &&
        !strchr(arguments[1], '/') && strcmp(arguments[0], arguments[1]))
        abort();
    return 0;
}

SCENARIO(removes_a_folder) {
    return rmdir(arguments[0]) ? errno : 0;
}

SCENARIO(prints_the_end_of_stdin) {
    char text[4] = "", *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, 0, 0);
    return lseek(0, -3, SEEK_END) < 0 || read(0, text, 1) != 1 || printf("%s%c", text, *mapped) < 0;
}

SCENARIO(changes_its_stdin) {
    return fchmod(0, 0777);
}

SCENARIO(looks_into_stdin) {
    return openat(0, "secret", O_RDONLY);
}

SCENARIO(writes_far_apart) {
    int file = fileno(tmpfile());
    char byte = input(1), back[2];
    struct stat it;
    if (pwrite(file, &byte, 1, 1l << 42) != 1 || fstat(file, &it) || it.st_blocks != 8)
        return 1;
    if (lseek(file, 0, SEEK_DATA) == 1l << 42 && pread(file, back, 2, it.st_size - 2) == 2 && !memcmp(back, "\0x", 2))
        abort();
    return 0;
}

SCENARIO(writes_through_a_mapping) {
    int file = open(arguments[0], O_RDWR);
    *(char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, file, 0) = 'p';
    return 0;
}
