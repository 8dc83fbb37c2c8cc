// Assignments of arithmetic expressions, by precedence climbing.
#include "driver.h"

struct state { const byte *at, *end; unsigned long variables[26]; int depth, failed; };

static int peek(struct state *s) {
    while (s->at < s->end && *s->at == ' ') s->at++;
    return s->at < s->end ? *s->at : 0;
}

static int precedence(int op) {
    switch (op) {
    case '|': case '^': case '&': return 1;
    case '<': case '>': return 2;
    case '+': case '-': return 3;
    case '*': case '/': case '%': return 4;
    default: return 0;
    }
}

static unsigned long expression(struct state *s, int least);

static unsigned long operand(struct state *s) {
    int first = peek(s);
    unsigned long value = 0;
    if (!first || s->depth > 40) return s->failed = 1;
    s->at++;
    s->depth++;
    if (first == '-') value = -operand(s);
    else if (first == '~') value = ~operand(s);
    else if (first - 97u < 26) value = s->variables[first - 'a'];
    else if (first - 48u < 10)
        for (value = first - '0'; s->at < s->end && *s->at - 48u < 10;) value = value * 10 + *s->at++ - '0';
    else if (first == '(' && (value = expression(s, 1), peek(s) == ')')) s->at++;
    else s->failed = 1;
    s->depth--;
    return value;
}

static unsigned long expression(struct state *s, int least) {
    unsigned long left = operand(s);
    for (int op; !s->failed && precedence(op = peek(s)) >= least;) {
        s->at++;
        unsigned long right = expression(s, precedence(op) + 1);
        switch (op) {
        case '|': left |= right; break;
        case '^': left ^= right; break;
        case '&': left &= right; break;
        case '<': left = left < right; break;
        case '>': left = left > right; break;
        case '+': left += right; break;
        case '-': left -= right; break;
        case '*': left *= right; break;
        default: left = !right ? (s->failed = 1) : op == '/' ? left / right : left % right;
        }
    }
    return left;
}

static int parse(const byte *at, const byte *end) {
    struct state s = {at, end};
    for (int name; (name = peek(&s)) - 97u < 26; s.at++) {
        s.at++;
        if (peek(&s) != '=') return 1;
        s.at++;
        s.variables[name - 'a'] = expression(&s, 1);
        if (s.failed || peek(&s) != ';') return 1;
    }
    return s.variables[0] % 64 * 2;
}
