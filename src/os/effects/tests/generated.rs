//! Seeded random functions.

use fastrand::Rng;

use super::{CLANG, GCC, Trial, build, bytes_written};
use crate::analysis::Flows;

const FUNCTIONS: usize = 16;
const RUNS: u64 = 8;

/// `E` stands for an expression, `C` for a condition and `S` for statements.
const EXPRESSIONS: &[&str] = &[
    "(E + E)",
    "(E - E)",
    "(E * 3)",
    "(E & E)",
    "(E ^ E)",
    "(E | 4)",
    "(E >> 2)",
    "(E << 3)",
    "(E / 5)",
    "(E % 7)",
    "(C ? E : E)",
    "(C)",
    "(int)E",
    "(signed char)E",
    "(unsigned short)E",
    "in[E & 31]",
    "ints[E & 15]",
    "bytes[E & 63]",
    "small[E & 15]",
    "mix(E, E)",
    "operations[E & 1](E, E)",
    "(long)strlen((char *)in + (E & 7))",
];
const LEAVES: &[&str] = &[
    "x",
    "y",
    "z",
    "i",
    "i",
    "0",
    "1",
    "7",
    "-3",
    "200",
    "in[2]",
    "in[3]",
    "longs[1]",
    "shorts[2]",
    "list->length",
    "local[1]",
    "*p",
];
const CONDITIONS: &[&str] =
    &["E < E", "E == E", "E != 0", "(unsigned)E < 9", "E >= 2 && C", "in[i & 31] > 2", "E & 1"];
const SIMPLE: &[&str] = &[
    "x = E;",
    "y += E;",
    "z ^= E;",
    "longs[1] = E;",
    "longs[2] = 5;",
    "shorts[E & 7] = E;",
    "ints[E & 15] = E;",
    "triples[E & 7].b = E;",
    "small[(unsigned char)E % 16] = E;",
    "local[E & 3] = E;",
    "*p = E;",
    "p = C ? &ints[3] : &list->key;",
    "p = &local[E & 3];",
    "put(&ints[E & 3], E);",
    "put(p, 9);",
    "((char *)longs)[E & 15] = E;",
    "{ long k = E; if (k >= 2 && k < 12) ints[k] = 1; }",
    "memset(bytes + 3, E, 21);",
    "memset(large, 1, E & 511);",
    "memcpy(bytes, in, E & 31);",
    "memmove(bytes + 1, bytes, 40);",
    "append(list->next, in, E & 7);",
    "free(tree->left->value); tree->left->value = 0;",
    "{ struct node *n = calloc(1, sizeof *n); n->key = E; n->next = spare; spare = n; }",
    "if (spare) spare->length = E;",
    "if (C) return E;",
    "if (E == 77) abort();",
    "x += depth(tree->left);",
    "{ char *c = memchr(in, 2, 9); if (c) *c = 3; }",
];
const COMPOUND: &[&str] = &[
    "if (C) { S }",
    "if (C) { S } else { S }",
    "for (int i = 0; i < 5; i++) { S }",
    "for (int i = 0, n = E & 15; i < n; i++) { S }",
    "for (int i = 0; in[i] && i < 9; i++) { S }",
    "for (long i = E & 7; i > 0; i--) { S if (C) break; }",
    "for (unsigned i = 0, n = z % 4096; i < n; i++) { large[i] = E; }",
    "for (unsigned i = z; i > 1; i /= 3) { S }",
    "for (struct node *n = list; n; n = n->next) if (n->key == E) { n->length &= 3; S break; }",
    "for (struct node *n = tree; n; n = C ? n->left : n->right) n->key++;",
    "switch (E) { case 0: S break; case 1: y = 4; case 2: S break; case 3: x++; break;
     case 4: z = 1; break; case 6: longs[4] = 1; break; default: S }",
];

fn expand(rng: &mut Rng, template: &str, depth: u32) -> String {
    let mut pick = |choices: &[&str], depth| {
        let choice = choices[rng.usize(..choices.len())];
        expand(rng, choice, depth)
    };
    let mut part = |letter| match (letter, depth) {
        ('E', ..3) => pick(&[EXPRESSIONS, LEAVES].concat(), depth.max(1) + 1),
        ('E', _) => pick(LEAVES, depth),
        ('C', _) => pick(CONDITIONS, depth + 1),
        ('S', ..2) => pick(&[SIMPLE, COMPOUND, COMPOUND].concat(), depth + 1) + &pick(SIMPLE, 1),
        ('S', _) => pick(SIMPLE, 2),
        _ => letter.to_string(),
    };
    template.chars().map(&mut part).collect()
}

/// `RVASE_TEST_SEEDS=FIRST..END` chooses other programs.
fn check(compiler: &str, seed: u64) {
    let chosen = std::env::var("RVASE_TEST_SEEDS").ok();
    let ends = chosen.as_ref().and_then(|seeds| seeds.split_once(".."));
    let seeds = ends.map_or(0..1, |(first, end)| first.parse().unwrap()..end.parse().unwrap());
    let (mut all, mut tight, mut compared) = (0, 0, 0);
    for mut rng in seeds.map(|round: u64| Rng::with_seed(4 * round + seed)) {
        let body = "int i = 2, local[4] = {1, 2, 3, 4}, *p = ints; S S S";
        let bodies: Vec<String> = (0..FUNCTIONS).map(|_| expand(&mut rng, body, 0)).collect();
        let (launch, mut flows) = (build(compiler, &bodies), Flows::default());
        for (index, body) in bodies.iter().enumerate() {
            let mut call = Trial::of_subject(&launch, index);
            let effects = call.effects(&mut flows, RUNS, body);
            // The data come to less than this, and the block that nothing touches to more.
            tight += u32::from(effects.is_some_and(|effects| bytes_written(&effects) < 2000));
            (all, compared) = (all + 1, compared + call.compared);
            if let Some(mut region) = call.into_region(&mut flows) {
                region.effects(&mut flows, RUNS / 2, body);
            }
        }
    }
    assert!(compared * 2 >= RUNS * u64::from(all), "only {compared} runs have returned");
    assert!(tight * 4 >= all * 3, "only {tight} of {all} results are tight");
}

#[test]
fn functions_from_gcc_change_only_what_is_foreseen() {
    check(&format!("{GCC} -static -O0"), 0);
}

#[test]
fn optimised_functions_from_gcc_change_only_what_is_foreseen() {
    check(&format!("{GCC} -static -O2"), 1);
}

#[test]
fn functions_from_clang_change_only_what_is_foreseen() {
    check(&format!("{CLANG} -static -O0"), 2);
}

#[test]
fn optimised_functions_from_clang_change_only_what_is_foreseen() {
    check(&format!("{CLANG} -static -O2"), 3);
}
