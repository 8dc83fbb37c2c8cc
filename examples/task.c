// A task in the style of SV-COMP. Only a sum of 1,000 in ten steps reaches the error.
extern int __VERIFIER_nondet_int(void);
extern char __VERIFIER_nondet_char(void);
extern void reach_error(void);

int main(void) {
    int sum = 0, steps = __VERIFIER_nondet_int();
    for (int i = 0; i < steps && i < 10; i++)
        sum -= __VERIFIER_nondet_char();
    if (sum == 1000 && steps == 10)
        reach_error();
    return 0;
}
