// An interpreter: a stack machine that counts the steps of Collatz's sequence.
#include <stdio.h>

enum { PUSH, GET, SET, ADD, MUL, HALVE, ODD, LESS, UNLESS, JUMP, STOP };
enum { START, N, STEPS };

static const int code[] = {
    /*  0 */ GET, START, PUSH, 1, ADD, SET, START, GET, START, SET, N,
    /* 11 */ PUSH, 1, GET, N, LESS, UNLESS, 49,
    /* 18 */ GET, STEPS, PUSH, 1, ADD, SET, STEPS, GET, N, ODD, UNLESS, 42,
    /* 30 */ GET, N, PUSH, 3, MUL, PUSH, 1, ADD, SET, N, JUMP, 11,
    /* 42 */ GET, N, HALVE, SET, N, JUMP, 11,
    /* 49 */ PUSH, 30000, GET, START, LESS, UNLESS, 0, STOP,
};

int main(void) {
    long stack[8] = {0}, variables[3] = {0};
    for (int pc = 0, top = 0;;) {
        switch (code[pc++]) {
        case PUSH: stack[++top] = code[pc++]; break;
        case GET: stack[++top] = variables[code[pc++]]; break;
        case SET: variables[code[pc++]] = stack[top--]; break;
        case ADD: top--, stack[top] += stack[top + 1]; break;
        case MUL: top--, stack[top] *= stack[top + 1]; break;
        case HALVE: stack[top] /= 2; break;
        case ODD: stack[top] &= 1; break;
        case LESS: top--, stack[top] = stack[top] < stack[top + 1]; break;
        case UNLESS: pc = stack[top--] ? pc + 1 : code[pc]; break;
        case JUMP: pc = code[pc]; break;
        default: return printf("%ld\n", variables[STEPS]) < 0;
        }
    }
}
