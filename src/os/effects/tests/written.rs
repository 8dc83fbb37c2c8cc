//! Typical subjects, each with the effects that can be read off its source.

use super::{CLANG, GCC, Trial, build, bytes_written, picking};
use crate::analysis::{Effects, Flows, Until};
use crate::expr::Value;
use crate::isa::{Reg, Values};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Expected {
    /// At most so many bytes, which are not all constant.
    Writes(u64),
    Constants(u64),
    /// So many bytes at most, and one block.
    Frees(u64),
    UsesSystem,
    Anything,
}
use Expected::*;

const CASES: &[(Expected, &str)] = &[
    (Writes(8), "for (int i = 0; i < 48; i++) if (in[i] >= 'i') ints[0]++; else ints[1]++;"),
    (Writes(4), "if (z >= 0x40000000) _exit(0); if (z < 1000) ints[0] = 1;"),
    (Constants(8), "if (z == 9) exit(1); assert(y != 3); if (x == 4) abort(); longs[0] = -2;"),
    (Constants(40), "memset(bytes, 7, 40);"),
    (Writes(16), "struct node *n = malloc(sizeof *n); n->key = z; spare = list = n;"),
    (Writes(8), "struct node *n = calloc(1, 48); spare = n; if (spare->next) bytes[0] = 1;"),
    (Writes(8), "while (z--) { struct node *n = malloc(48); n->next = spare; spare = n; }"),
    (Frees(12), "append(list, in, x);"),
    (Frees(8), "small = realloc(small, x + 1); small[0] = 1;"),
    (
        Writes(4),
        "unsigned s = 1; for (unsigned i = 0; i < z; i++) s = s * 33 + large[i]; ints[0] = s;",
    ),
    (
        Writes(4),
        "int a = x + 1, b = z >> 1; while (b) { int r = a % b; a = b; b = r; } ints[0] = a;",
    ),
    (Writes(1000), "for (unsigned i = 0; i < z; i++) large[i] = in[i & 7];"),
    (Writes(1000), "for (int i = 0; i < 1000; i++) large[i] = in[i & 7];"),
    (Writes(1000), "memcpy(large, bystander, z);"),
    (Writes(16), "small[z] = 1;"),
    (Writes(49), "unsigned char *to = bytes; while (*to++ = *in++);"),
    (Writes(49), "strcpy(bytes, in);"),
    (Writes(48), "for (int i = 0, n = 0; i < 48; i++) if (in[i] > 9) bytes[n++] = in[i];"),
    (Writes(32), "for (int i = 0; i < (x & 7) + 1; i++) triples[i].b = y;"),
    (Writes(28), "for (struct node *n = list; n; n = n->next) if (n->key == x) n->length = 0;"),
    (
        Writes(28),
        "struct node *n = tree; while (n->left) n = *in++ ? n->left : n->right; n->key = 1;",
    ),
    (Writes(8), "longs[7] = operations[x & 1](y, depth(tree));"),
    (
        Writes(25),
        "switch (y) { case 1: ints[0] = x; break; case 2: longs[0] = 2; break; case 3: bytes[0]++;
         break; case 4: ints[4] = z; break; case 5: longs[3] = 8; break; case 7: x = 0; }",
    ),
    (Writes(0), "printf(\"%d %s\\n\", y, in); fputs(\"!\\n\", stderr); write(1, in, 3);"),
    (Writes(8), "*(double *)longs = z * 0.5 + y;"),
    (Writes(12), "small = malloc(y);"),
    (Writes(4), "if (z == 3) abort(); ints[0] = z;"),
    (UsesSystem, "read(0, bytes, 8);"),
    (Anything, "printf(\"%n\", ints);"),
    (Anything, "**(long **)(in + 8) = 1;"),
    (Anything, "if (x) close(0);"),
    (Anything, "if (z == 5) reach_error();"),
];

fn is_met(expected: Expected, effects: Option<&Effects>, slack: u64) -> bool {
    let Some(effects) = effects else { return expected == Anything };
    let bytes = bytes_written(effects);
    let constants: usize = effects.memory.iter().flat_map(|(_, bytes)| bytes).map(Vec::len).sum();
    let are_kept =
        |(register, _): &(Reg, _)| ![Reg::SP, Reg::S0, Reg::S1, Reg::RA].contains(register);
    effects.registers.iter().all(are_kept)
        && effects.uses_system == (expected == UsesSystem)
        && effects.frees.len() == usize::from(matches!(expected, Frees(_)))
        && match expected {
            Writes(most) | Frees(most) => bytes <= most + slack,
            Constants(count) => constants as u64 >= count && bytes <= count + slack,
            UsesSystem => true,
            Anything => false,
        }
}

/// `slack` is for what the dynamic loader writes when it binds a function.
fn check(compiler: &str, slack: u64) {
    let bodies: Vec<String> = CASES.iter().map(|(_, body)| body.to_string()).collect();
    let (launch, mut flows) = (build(compiler, &bodies), Flows::default());
    let mut misses = Vec::new();
    for (index, &(expected, body)) in CASES.iter().enumerate() {
        let mut trial = Trial::of_subject(&launch, index);
        let effects = trial.effects(&mut flows, 2, body);
        if !is_met(expected, effects.as_ref(), slack) {
            misses.push(format!("{body}\n  {expected:?}, but {:x?}", effects.map(|it| it.memory)));
        }
    }
    assert!(misses.is_empty(), "{compiler}:\n{}", misses.join("\n"));
}

#[test]
fn typical_code_from_gcc_has_tight_effects() {
    check(&format!("{GCC} -static -O0"), 0);
    check(&format!("{GCC} -static -O2"), 0);
}

#[test]
fn typical_code_from_clang_has_tight_effects() {
    check(&format!("{CLANG} -static -O0"), 0);
    check(&format!("{CLANG} -static -O2"), 0);
}

#[test]
fn calls_are_followed_through_the_dynamic_loader() {
    check(&format!("{GCC} -O2"), 64);
}

/// The real allocator and string functions run, and nothing says that `abort` does not return.
#[test]
fn stripped_programs_need_no_models() {
    let bodies: Vec<String> =
        CASES.iter().map(|(_, body)| format!("if (y == 99) x++; {body}")).collect();
    let (launch, mut flows) = (build(&format!("{GCC} -static -O0 -s"), &bodies), Flows::default());
    let is_followed = |(index, body): &(usize, &String)| {
        Trial::of_fork(picking(&launch, *index)).unwrap().effects(&mut flows, 1, body).is_some()
    };
    let followed = bodies.iter().enumerate().filter(is_followed).count();
    assert!(followed >= CASES.len() / 2, "only {followed} are followed");
}

#[test]
fn a_choice_between_pointers_leaves_out_what_lies_between() {
    let launch = build(&format!("{GCC} -static -O2"), &["*(int *)x = 1;".into()]);
    let Trial { mut guest, .. } = Trial::of_subject(&launch, 0);
    let global = guest.machine.modules.symbol("ints").unwrap();
    let block = guest.machine.allocate(Value::Known(8), 8, 1).unwrap();
    let (input, terms) = (guest.machine.hart().argument(1), &mut guest.machine.solver.terms);
    let choice = [global, block].into_iter().zip(1..).fold(Value::ZERO, |rest, (pointer, key)| {
        let is_picked = terms.equals(input, key);
        terms.select(is_picked, Value::Known(pointer), rest)
    });
    guest.machine.hart_mut().set(Reg::A1, choice);
    let effects = guest.effects(&mut Flows::default(), Until::Return).unwrap();
    assert_eq!(effects.memory, [(global..global + 4, None), (block..block + 4, None)]);
}
