// Makes seeded sequences of calls on files and mappings, and prints each result and the final tree.
//
//     calls prepare|play|both FIRST END
//
// Each sequence has a folder of its own. `prepare` fills it, and `play` makes the calls. Nothing is
// printed that differs between Linux's file systems: inodes, blocks, the clock or the order of a
// listing.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { CALLS = 60, FIRST_OWN = 100, SLOTS = 3, PAGE = 4096 };

static unsigned long long state;

static unsigned below(unsigned bound) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % bound;
}

#define PICK(type, ...) ((type[]){__VA_ARGS__}[below(sizeof (type[]){__VA_ARGS__} / sizeof(type))])
#define CALL(call, ...) (printf(__VA_ARGS__), report(call))

static long report(long result) {
    printf(result < 0 ? " = error %ld\n" : " = %ld\n", result < 0 ? errno : result);
    return result;
}

static int keep(int descriptor) {
    int kept = fcntl(descriptor, F_DUPFD, FIRST_OWN);
    close(descriptor);
    return kept;
}

static unsigned digest(const char *bytes, long count) {
    unsigned sum = 0;
    for (long i = 0; i < count; i++)
        sum = sum * 31 + bytes[i];
    return sum;
}

// Paths

// The folder above the sequence's. No path may lead there.
static struct stat fence;
static char top[4096], too_long[300];

static int is_fenced(int from, const char *path) {
    struct stat it;
    return !fstatat(from, path, &it, 0) && it.st_ino == fence.st_ino && it.st_dev == fence.st_dev;
}

static int descriptor(void) { return 3 + below(below(4) ? 3 : 7); }

typedef struct { int from; char text[1024]; } Path;

static Path path(int may_start_anywhere) {
    Path it = {may_start_anywhere && !below(8) ? descriptor() : AT_FDCWD};
    for (int parts = PICK(int, 1, 1, 1, 1, 1, 2, 2, 3); parts--;) {
        strcat(it.text, below(8) ? PICK(char *, "a", "b", "c", "d", "e")
                                 : PICK(char *, ".", ".", "..", "..", "a/", too_long));
        if (is_fenced(it.from, it.text))
            return (Path){it.from};
        strcat(it.text, parts || !below(12) ? "/" : "");
    }
    return it;
}

static int mode(void) { return PICK(int, 0777, 0777, 0755, 0644, 0700, 0600, 0500, 0300, 0, 01777, 06755); }
static long offset(void) { return PICK(long, 0, 0, 1, 7, 100, 4095, 4096, 5000, 12288, -1, -9); }
static long size(void) { return PICK(long, 0, 1, 5, 20, 20, 300, 4096, 4500); }

static void show(const struct stat *it) {
    printf("  mode %o", it->st_mode);
    if (!S_ISDIR(it->st_mode))
        printf(", %d names, %ld bytes", (int)it->st_nlink, (long)it->st_size);
    // Only `utimensat` gives a time this early.
    printf(", at %ld\n", it->st_mtime < 1000 ? it->st_mtime : -1);
}

static void open_any(void) {
    Path p = path(1);
    int flags = PICK(int, O_RDONLY, O_WRONLY, O_RDWR, O_RDWR) | O_NONBLOCK | PICK(int, 0, O_CREAT), m = mode();
    while (!below(3))
        flags |= PICK(int, O_EXCL, O_TRUNC, O_APPEND, O_DIRECTORY, O_NOFOLLOW, O_PATH, O_CLOEXEC);
    // Kernels differ on the two together.
    if (flags & O_DIRECTORY)
        flags &= ~(O_CREAT | O_ACCMODE);
    CALL(openat(p.from, p.text, flags, m), "openat %d %.20s %o %o", p.from, p.text, flags, m);
}

static void on_one_path(void) {
    Path p = path(1), here = path(0);
    int m = mode(), how = PICK(int, 0, AT_SYMLINK_NOFOLLOW), wanted = below(8), removal = below(2) * AT_REMOVEDIR;
    long at = offset();
    char text[4096] = "", *target = PICK(char *, "a", "b", "c", "d/a", "e/", ".", "..", "../b", "");
    struct stat it;
    printf("%d %.20s, or %.20s: ", p.from, p.text, here.text);
    switch (below(14)) {
    case 0: case 1: CALL(mkdirat(p.from, p.text, m), "mkdirat %o", m); break;
    case 2: case 3: CALL(unlinkat(p.from, p.text, removal), "unlinkat %x", removal); break;
    case 4: CALL(symlinkat(target, p.from, p.text), "symlinkat %s", target); break;
    case 5: CALL(readlinkat(p.from, p.text, text, 3), "readlinkat"), puts(text); break;
    case 6: CALL(fchmodat(p.from, p.text, m, 0), "fchmodat %o", m); break;
    case 7: CALL(faccessat(p.from, p.text, wanted, 0), "faccessat %d", wanted); break;
    case 8: CALL(utimensat(p.from, p.text, (struct timespec[]){{1}, {wanted}}, how), "utimensat %x", how); break;
    case 9: CALL(truncate(here.text, at), "truncate %ld", at); break;
    case 10:
        if (wanted < 3)
            CALL(mkfifoat(p.from, p.text, m), "mkfifoat %o", m);
        else
            CALL(fchownat(p.from, p.text, -1, getgid(), how), "fchownat %x", how);
        break;
    case 11:
        CALL(wanted ? chdir(here.text) : fchdir(descriptor()), "chdir %d", wanted);
        printf("  in %s\n", getcwd(text, sizeof text) ? text + strlen(top) : "a removed folder");
        break;
    default:
        if (!CALL(fstatat(p.from, p.text, &it, how), "fstatat %x", how))
            show(&it);
    }
}

// Kernels differ in which fault they name when a name with a slash also lies inside the other.
static int rename_path(const Path *p, const Path *q, int how) {
    int result = renameat2(p->from, p->text, q->from, q->text, how);
    int has_slash = (*p->text && strchr(p->text, 0)[-1] == '/') || (*q->text && strchr(q->text, 0)[-1] == '/');
    if (result && has_slash && (errno == ENOTEMPTY || errno == EINVAL))
        errno = ENOTDIR;
    return result;
}

static void on_two_paths(void) {
    Path p = path(1), q = path(1);
    int how = PICK(int, 0, 0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE), follow = PICK(int, 0, AT_SYMLINK_FOLLOW);
    printf("%d %.20s to %d %.20s: ", p.from, p.text, q.from, q.text);
    if (below(3))
        CALL(rename_path(&p, &q, how), "renameat2 %d", how);
    else
        CALL(linkat(p.from, p.text, q.from, q.text, follow), "linkat %x", follow);
}

// Descriptors

static int has_type(int descriptor, unsigned type) {
    struct stat it;
    return !fstat(descriptor, &it) && (it.st_mode & S_IFMT) == type;
}

static int is_same_file(int one, int other) {
    struct stat a, b;
    return !fstat(one, &a) && !fstat(other, &b) && a.st_ino == b.st_ino;
}

static void on_descriptor(void) {
    static char out[5000], in[5000];
    int d = descriptor(), other = descriptor(), whence = below(3), m = mode(), waiting = 0, ends[2];
    int lock = PICK(int, LOCK_SH, LOCK_EX, LOCK_UN), flags = PICK(int, 0, O_APPEND);
    long at = offset(), count = size(), done = 0;
    struct stat it;
    memset(out, 'a' + below(26), count);
    printf("%d, %ld bytes at %ld, or %d: ", d, count, at, other);
    switch (below(22)) {
    case 0: CALL(close(d), "close"); break;
    case 1: case 2: case 3: CALL(write(d, out, count), "write"); break;
    case 4: case 5: done = CALL(read(d, in, count), "read"); break;
    case 6: CALL(pwrite(d, out, count, at), "pwrite"); break;
    case 7: done = CALL(pread(d, in, count, at), "pread"); break;
    case 8: CALL(writev(d, (struct iovec[]){{"xy", 2}, {out, count}}, 2), "writev"); break;
    case 9: done = CALL(readv(d, (struct iovec[]){{in, 3}, {in + 3, count}}, 2), "readv"); break;
    case 10: CALL(has_type(d, S_IFDIR) ? 0 : lseek(d, at, whence), "lseek %d", whence); break;
    case 11: case 12: CALL(ftruncate(d, at), "ftruncate"); break;
    case 13: CALL(whence ? dup3(d, other, m & 1 ? O_CLOEXEC : 0) : dup(d), "dup %d", whence); break;
    case 14:
        CALL(fcntl(d, F_SETFL, flags | O_NONBLOCK), "set flags %o", flags);
        CALL(fcntl(d, F_GETFD), "  close on exec");
        printf("  flags %o\n", fcntl(d, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_PATH));
        break;
    case 15: CALL(fchmod(d, m), "fchmod %o", m); break;
    case 16: CALL(flock(d, lock | LOCK_NB), "flock %d", lock); break;
    case 17: CALL(whence ? ioctl(d, FIONREAD, &waiting) : pipe2(ends, O_NONBLOCK), "waiting or pipe"), report(waiting); break;
    case 18:
        if (has_type(d, S_IFREG) && has_type(other, S_IFREG))
            CALL(whence || is_same_file(d, other) ? copy_file_range(d, NULL, other, NULL, count, 0) : sendfile(other, d, &at, 20), "copy %d", whence);
        break;
    case 19: CALL(has_type(d, S_IFREG) ? fallocate(d, 0, at, count) : umask(m & 027), "fallocate or umask"); break;
    default:
        if (!CALL(fstat(d, &it), "fstat"))
            show(&it);
    }
    if (done > 0)
        printf("  got %x\n", digest(in, done));
}

// Mappings

static struct { int file, is_shared; long offset; } slots[SLOTS];
static int probe;

static char *slot_at(int slot) { return (char *)0x1200000000 + slot * 16 * PAGE; }

static void empty(int slot) {
    munmap(slot_at(slot), 16 * PAGE);
    if (slots[slot].file)
        close(slots[slot].file);
    slots[slot].file = slots[slot].is_shared = 0;
}

static void map(int slot) {
    int d = descriptor(), flags = PICK(int, MAP_PRIVATE, MAP_PRIVATE, MAP_SHARED, MAP_SHARED, 0, MAP_PRIVATE | MAP_ANONYMOUS);
    int protection = PICK(int, PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE, PROT_NONE);
    long from = PICK(long, 0, 0, 0, PAGE, 1), length = PICK(long, 0, 10, 2 * PAGE, 3 * PAGE, 3 * PAGE);
    // qemu looks at the length before the descriptor, and Linux after.
    length += !length && fcntl(d, F_GETFL) & O_PATH;
    empty(slot);
    // Bytes that are shared for writing may be mapped only once.
    for (int i = 0; i < SLOTS; i++)
        if (slots[i].file && (slots[i].is_shared || flags == MAP_SHARED) && is_same_file(d, slots[i].file))
            empty(i);
    if (!CALL(-(mmap(slot_at(slot), length, protection, flags | MAP_FIXED, d, from) == MAP_FAILED),
              "mmap %ld %d %x %d %ld", length, protection, flags, d, from) && !(flags & MAP_ANONYMOUS))
        slots[slot].file = fcntl(d, F_DUPFD, FIRST_OWN), slots[slot].is_shared = flags == MAP_SHARED;
    slots[slot].offset = from;
}

// The kernel makes the accesses, so one that would fault gives an error instead.
static void show_mapping(int slot) {
    for (char *page = slot_at(slot); page < slot_at(slot) + 4 * PAGE; page += PAGE)
        printf(pwrite(probe, page, 1, 0) == 1 ? " %x" : " none", pwrite(probe, page, 1, 0) == 1 ? digest(page, 128) ^ page[PAGE - 1] : 0);
    puts("");
}

static void on_mapping(void) {
    int slot = below(SLOTS), page = below(3), protection = PICK(int, PROT_READ, PROT_READ | PROT_WRITE, PROT_NONE);
    long at = page * PAGE + PICK(int, 0, 3, 110, PAGE - 1);
    char *start = slot_at(slot) + page * PAGE, byte = (slots[slot].is_shared ? 0x80 : 0xc0) + below(64);
    int is_readable = pwrite(probe, start, 1, 0) == 1;
    struct stat it;
    printf("slot %d at %ld: ", slot, at);
    switch (below(10)) {
    case 0: case 1: case 2: case 3: map(slot); break;
    case 4: CALL(munmap(start + !below(8), PAGE), "munmap"); break;
    case 5: CALL(mprotect(start, PAGE, protection), "mprotect %d", protection); break;
    case 6: CALL(is_readable ? madvise(start, PAGE, MADV_DONTNEED) : msync(start, PAGE, MS_SYNC), "madvise or msync"); break;
    case 7:
        if (is_readable)
            CALL(-(mremap(start, PAGE, 2 * PAGE, 0) == MAP_FAILED), "mremap");
        break;
    default:
        // File systems differ on what becomes of a store past the end of a shared file.
        if (slots[slot].is_shared && !fstat(slots[slot].file, &it) && slots[slot].offset + at >= it.st_size)
            break;
        if (pwrite(probe, &byte, 1, 0) == 1)
            CALL(pread(probe, slot_at(slot) + at, 1, 0), "store %x", byte);
    }
    show_mapping(slot);
}

// Sequences

static void show_tree(const char *name, int depth) {
    static char bytes[1 << 16];
    struct stat it;
    struct dirent **entries;
    lstat(name, &it);
    printf("%*s%s", depth, "", name), show(&it);
    if (S_ISLNK(it.st_mode))
        printf("  to %.*s\n", (int)readlink(name, bytes, sizeof bytes), bytes);
    if (S_ISREG(it.st_mode) && !chmod(name, 0600)) {
        int file = open(name, O_RDONLY);
        printf("  holds %x\n", digest(bytes, read(file, bytes, sizeof bytes)));
        close(file);
    }
    if (S_ISDIR(it.st_mode) && !chmod(name, 0700) && !chdir(name)) {
        int count = scandir(".", &entries, NULL, alphasort);
        for (int i = 0; i < count; i++)
            if (entries[i]->d_name[0] != '.')
                printf("%d", entries[i]->d_type), show_tree(entries[i]->d_name, depth + 1);
        report(count + chdir(".."));
    }
}

static void prepare(const char *folder) {
    if (mkdir(folder, 0777) || chdir(folder) || mkdir("top", 0777) || chdir("top"))
        abort();
    for (int i = 0; i < 6; i++) {
        char *name = PICK(char *, "a", "b", "c", "d", "d/a", "a/b", "b/c");
        int kind = below(6), file = kind < 3 ? open(name, O_WRONLY | O_CREAT | O_EXCL, 0644) : -1;
        if (kind < 3 ? pwrite(file, "contents", 8, PICK(int, 0, 100, 4090)) < 0 || close(file)
            : kind < 5 ? mkdir(name, 0755) : symlink(PICK(char *, "a", "b", "e"), name))
            continue;
    }
}

static void play(const char *folder) {
    if (stat(folder, &fence) || chdir(folder) || chdir("top") || !getcwd(top, sizeof top))
        abort();
    for (int i = 0; i < CALLS; i++)
        PICK(typeof(&open_any), open_any, open_any, on_one_path, on_one_path, on_two_paths, on_descriptor, on_descriptor, on_mapping, on_mapping)();
    for (int slot = 0; slot < SLOTS; slot++)
        show_mapping(slot), empty(slot);
    for (int d = 3; d < FIRST_OWN; d++)
        close(d);
}

int main(int count, char **arguments) {
    // Under qemu, whatever the test has inherited is open too.
    for (int number = 3; number < 256; number++) close(number);
    int home = keep(open(".", O_PATH));
    probe = keep(memfd_create("probe", 0));
    memset(too_long, 'n', 256);
    signal(SIGPIPE, SIG_IGN);
    for (int seed = atoi(arguments[2]); seed < atoi(arguments[3]); seed++) {
        char folder[16];
        sprintf(folder, "%d", seed);
        umask(022);
        state = seed;
        if (strcmp(arguments[1], "play") && !fchdir(home))
            prepare(folder);
        state = ~seed;
        if (strcmp(arguments[1], "prepare") && !fchdir(home)) {
            printf("sequence %d\n", seed);
            play(folder);
            report(fchdir(home)), show_tree(folder, 0);
        }
    }
    return 0;
}
