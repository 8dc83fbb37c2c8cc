//! The text of a program with one planted bug of each kind.

use fastrand::Rng;

pub struct Bug {
    pub kind: &'static str,
    /// How the host's tool words it.
    pub symptom: &'static str,
    pub shape: String,
    /// A second byte of input that shows it.
    pub other: u8,
    /// What stands before its function, and in it.
    outside: String,
    inside: String,
}

/// In a template, `@` becomes the bug's number, `$T` the type of an element and `$N` their count.
struct Array {
    element: &'static str,
    count: u8,
}

fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

fn bug(
    kind: &'static str,
    symptom: &'static str,
    (shape, outside, inside): (&str, &str, &str),
) -> Bug {
    Bug {
        kind,
        symptom,
        shape: shape.into(),
        other: 0,
        outside: outside.into(),
        inside: inside.into(),
    }
}

fn overrun(rng: &mut Rng, array: &Array, (kind, symptom): (&'static str, &'static str)) -> Bug {
    let beyond = pick(rng, &[0, 0, 0, 1, 3]);
    let is_write = rng.bool();
    let touch =
        |place: &str| if is_write { format!("{place} = 7;") } else { format!("sink += {place};") };
    let (helper, walk) = (touch("p[i]"), touch("*p++"));
    let copy = if is_write { "a, spare" } else { "spare, a" };
    let (shape, helper, access) = match rng.u8(..9) {
        0 => ("constant index", String::new(), format!("if (bug) {}", touch(&format!("a[$N + {beyond}]")))),
        1 => ("unknown index", String::new(), touch(&format!("a[other % ($N + bug * {})]", beyond + 1))),
        2 => ("index below zero", String::new(), touch("a[other % $N - bug]")),
        3 => ("loop", String::new(), format!("for (int i = 0; i < $N + bug; i++) {}", touch("a[i]"))),
        4 => ("index in a callee", format!("APART void at@($T *p, long i) {{ {helper} }}"), format!("at@(a, $N - 1 + bug * {});", beyond + 1)),
        5 => ("walk in a callee", format!("APART void walk@($T *p, $T *end) {{ while (p < end) {walk} }}"), "walk@(a, a + $N + bug);".into()),
        6 => ("memcpy", String::new(), format!("memcpy({copy}, hidden($N * sizeof *a + bug));")),
        7 => ("memset", String::new(), "memset(a, 1, hidden($N * sizeof *a + bug));".into()),
        _ => ("strcpy", String::new(), "char text[512]; memset(text, 'x', 512); text[$N * sizeof *a - 1 + bug] = 0; use(text); strcpy((char *)a, text);".into()),
    };
    let mut names = ["a", "b", "c"];
    rng.shuffle(&mut names);
    let mut declare = |name| {
        let count = if name == "a" { array.count } else { rng.u8(1..20) };
        match kind {
            "heap-overflow" => format!("$T *{name} = calloc({count}, sizeof($T));"),
            "global-overflow" => format!("static $T {name}[{count}] = {{{}}};", rng.u8(..2)),
            _ => format!("$T {name}[{count}] = {{1}};"),
        }
    };
    let (arrays, uses) = (names.map(&mut declare).join(" "), "use(a); use(b); use(c);");
    let end = if kind == "heap-overflow" { "free(a); free(b); free(c);" } else { "" };
    let inside = format!("{arrays} {uses}\n    {access}\n    {uses} {end}");
    let other = if shape == "unknown index" { array.count + beyond } else { 0 };
    Bug { other, ..bug(kind, symptom, (shape, &helper, &inside)) }
}

const AFTER_RETURN: [(&str, &str, &str); 4] = [
    (
        "through a global",
        "APART void keep@(void) { $T a[$N] = {1}; kept = a; use(a); }",
        "kept = spare; if (bug) keep@(); sink = ((char *)kept)[other % $N];",
    ),
    (
        "returned",
        "APART $T *make@(int bug) { $T a[$N] = {1}; use(a); return ($T *)hidden(bug ? (long)a : (long)calloc($N, 8)); }",
        "$T *p = make@(bug); p[1] = 2; use(p); if (!bug) free(p);",
    ),
    (
        "through a parameter, in a callee",
        "APART void lend@($T **out) { $T x = 3; use(&x); *(void *volatile *)out = &x; } APART void get@($T *p) { sink = *p; }",
        "$T own = 1, *p = &own; if (bug) lend@(&p); get@(p); use(&own);",
    ),
    (
        "in strlen",
        "APART void name@(void) { char text[$N] = \"a\"; kept = text; use(text); }",
        "kept = spare; if (bug) name@(); sink = strlen(kept);",
    ),
];

const AFTER_FREE: [(&str, &str, &str); 4] = [
    (
        "read",
        "",
        "$T *a = calloc($N, sizeof *a); use(a); if (bug) free(a); sink = a[other % $N]; if (!bug) free(a);",
    ),
    (
        "write after realloc",
        "",
        "$T *a = calloc($N, sizeof *a); use(a); $T *b = realloc(a, 4000); use(b); ((volatile $T *)(bug ? a : b))[1] = 1; free(b);",
    ),
    (
        "after another malloc",
        "",
        "$T *a = malloc($N * sizeof *a); use(a); free(a); $T *b = calloc($N, sizeof *b); use(b); sink = (bug ? a : b)[0]; free(b);",
    ),
    (
        "in strlen",
        "",
        "char *a = strdup(spare); use(a); if (bug) free(a); sink = strlen((char *)hidden((long)a)); if (!bug) free(a);",
    ),
];

const BAD_FREE: [(&str, &str, &str); 4] = [
    ("twice", "", "$T *a = malloc($N); use(a); if (bug) free((void *)hidden((long)a)); free(a);"),
    ("inside a block", "", "$T *a = malloc($N * sizeof *a); use(a); free(a + bug);"),
    ("of the stack", "", "$T a[$N]; free((void *)hidden(bug ? (long)a : 0));"),
    ("of a global", "", "free((void *)hidden(bug ? (long)spare : 0));"),
];

const OVERLAP: [(&str, &str, &str); 3] = [
    (
        "memcpy",
        "",
        "$T a[2 * $N] = {1}; use(a); memcpy(a + $N - bug, a, hidden($N * sizeof *a)); use(a);",
    ),
    (
        "strcpy",
        "",
        "char a[99]; strcpy(a, spare); a[2 * $N] = 0; use(a); strcpy(a, a + $N + 1 - bug); use(a);",
    ),
    (
        "strncpy",
        "",
        "char *a = strdup(spare); strncpy(a, a + $N, hidden($N + bug)); use(a); free(a);",
    ),
];

const LEAK: [(&str, &str, &str); 3] = [
    ("early return", "", "$T *a = malloc($N); use(a); if (bug) return; free(a);"),
    ("overwritten", "", "kept = malloc($N); if (!bug) free(kept); kept = malloc(5);"),
    (
        "tail of a list",
        "",
        "void **a = malloc(8); *a = malloc($N); use(a); if (!bug) free(*a); free(a);",
    ),
];

const ENDLESS: [(&str, &str, &str); 3] = [
    ("step of zero", "", "for (volatile int i = 0; i < $N; i += 1 - bug);"),
    ("counter that wraps", "", "for (volatile unsigned char i = 0; i < 255 + bug; i++);"),
    (
        "cycle in a list",
        "",
        "void *volatile a[$N]; for (int i = 0; i < $N; i++) a[i] = (void *)(a + i + 1); a[$N - 1] = bug ? (void *)a : 0; for (void *volatile *p = a; p; p = *p);",
    ),
];

fn unwritten(rng: &mut Rng) -> Bug {
    let (place, start, end) = pick(
        rng,
        &[
            ("stack", "$T a[$N];", ""),
            ("heap", "$T *a = malloc($N * sizeof *a);", "free(a);"),
            ("grown block", "$T *a = realloc(calloc(1, sizeof *a), $N * sizeof *a);", "free(a);"),
        ],
    );
    let (usage, helper, text) = pick(
        rng,
        &[
            ("branch", "", "if (a[$N - 1] == 5) use(0);"),
            (
                "branch on a sum",
                "",
                "long sum = 0; for (int i = 0; i < $N; i++) sum += a[i]; if (sum == 5) use(0);",
            ),
            (
                "branch in a callee",
                "APART void test@($T x) { if (x & 4) use(0); }",
                "test@(a[$N - 1]);",
            ),
            (
                "branch on a copy",
                "",
                "$T b[$N]; memcpy(b, a, hidden(sizeof b)); use(b); if (b[$N - 1] > 5) use(0);",
            ),
            ("address", "", "sink = spare[a[$N - 1] & 15];"),
            ("system call", "", "sink = write(1, a, $N * sizeof *a);"),
        ],
    );
    let inside = format!(
        "{start} use(a); for (int i = 0; i < $N - bug; i++) a[i] = i; use(a);\n    {text} {end}"
    );
    bug("uninitialized", "ninitialised", (&format!("{place}, {usage}"), helper, &inside))
}

/// The program's text, and its bugs in the order of their numbers.
pub fn program(seed: u64) -> (String, Vec<Bug>) {
    let rng = &mut Rng::with_seed(seed);
    let (mut text, mut bugs) = (include_str!("prelude.h").to_owned(), Vec::new());
    for number in 0..10 {
        let array =
            Array { element: pick(rng, &["char", "short", "int", "long"]), count: rng.u8(3..30) };
        let bug = match number {
            0 => overrun(rng, &array, ("stack-buffer-overflow", "AddressSanitizer: stack-buffer-")),
            1 => overrun(rng, &array, ("global-overflow", "global-buffer-overflow")),
            2 => overrun(rng, &array, ("heap-overflow", "heap-buffer-overflow")),
            3 => bug("use-after-return", "stack-use-after-return", pick(rng, &AFTER_RETURN)),
            4 => bug("use-after-free", "heap-use-after-free", pick(rng, &AFTER_FREE)),
            5 => bug("invalid-free", "AddressSanitizer: attempting", pick(rng, &BAD_FREE)),
            6 => bug("overlapping-copy", "param-overlap", pick(rng, &OVERLAP)),
            7 => bug("leak", "detected memory leaks", pick(rng, &LEAK)),
            8 => bug("endless-loop", "", pick(rng, &ENDLESS)),
            _ => unwritten(rng),
        };
        let Bug { outside, inside, .. } = &bug;
        text += &format!(
            "{outside}\nAPART void planted@(int bug, unsigned char other) {{\n    {inside}\n}}\n"
        )
        .replace('@', &number.to_string())
        .replace("$T", array.element)
        .replace("$N", &array.count.to_string());
        bugs.push(bug);
    }
    let names: Vec<String> = (0..bugs.len()).map(|number| format!("planted{number}")).collect();
    text += &format!("void (*const planted[])(int, unsigned char) = {{{}}};\n", names.join(", "));
    (text, bugs)
}
