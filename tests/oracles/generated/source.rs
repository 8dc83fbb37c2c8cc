//! Random C programs over two input bytes. Every loop is bounded and every index is in range.

use fastrand::Rng;

const TYPES: [(&str, u32); 8] =
    [("u8", 1), ("i8", 1), ("u16", 2), ("i16", 2), ("u32", 4), ("i32", 4), ("u64", 8), ("i64", 8)];
const COMPARISONS: [&str; 8] = ["<", "<=", ">", ">=", "<", ">", "==", "!="];
const DIVISIONS: [&str; 8] = ["div", "divu", "rem", "remu", "divw", "divuw", "remw", "remuw"];
const VARIABLES: usize = 4;
const FUNCTIONS: usize = 3;

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let style = [Style::Linear, Style::Bitwise, Style::Anything][rng.usize(..3)];
    let mut writer = Writer { rng, style, variables: 2, may_call: false };
    let mut text = include_str!("prelude.h").to_owned();

    let entries: Vec<String> = (0..16).map(|_| writer.constant()).collect();
    text += &format!("static const {} table[16] = {{{}}};\n", writer.kind(), entries.join(", "));
    for number in 0..FUNCTIONS {
        let (first, second) = (writer.kind(), writer.kind());
        let (body, result) = (writer.statement(1), writer.expression(1));
        text += &format!(
            "__attribute__((noinline)) u64 f{number}(u64 a, u64 b) {{\n\
             {first} v0 = a; {second} v1 = b;\n{body}return {result};\n}}\n"
        );
    }
    text += "static u64 (*const functions[4])(u64, u64) = {f0, f1, f2, f1};\nu64 run(void) {\n";

    (writer.variables, writer.may_call) = (VARIABLES, true);
    text += &if (seed / 4).is_multiple_of(2) { writer.mixed_body() } else { writer.phased_body() };
    let (condition, ending, result) = (writer.condition(), writer.ending(), writer.expression(1));
    text + &format!("if ({condition}) {ending}\nreturn {result};\n}}\n")
}

/// Which operators a program uses. With all of them the exact layers would seldom get a turn.
#[derive(Clone, Copy)]
enum Style {
    Linear,
    Bitwise,
    Anything,
}

struct Writer {
    rng: Rng,
    style: Style,
    variables: usize,
    may_call: bool,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Statements over both bytes at once.
    fn mixed_body(&mut self) -> String {
        let third = self.pick(&["input.word", "input.word", "input.bytes[0]", "7"]);
        let mut text =
            self.declarations(["input.bytes[0]", "input.bytes[1]", third, "input.bytes[1]"]);
        for _ in 0..self.rng.u32(4..8) {
            text += &self.statement(2);
        }
        text
    }

    /// The first byte sets a few modes, and the second is then used together with them. So paths
    /// differ in concrete values, some of which matter: the stuff of merging and pruning.
    fn phased_body(&mut self) -> String {
        let mut text = "static volatile u8 modes[4];\n{\n".to_owned();
        text += &self.declarations(["input.bytes[0]"; 4]);
        for _ in 0..self.rng.u32(2..5) {
            let (condition, mode, value) =
                (self.condition(), self.rng.u32(..4), self.rng.u32(1..4));
            text += &format!("if ({condition}) modes[{mode}] += {value};\n");
        }
        text += &self.statement(1);
        let [first, second] = [(); 2].map(|()| format!("modes[{}]", self.rng.u32(..4)));
        text += "}\nfor (int i = 0; i < 2; i++) {\n";
        let (threshold, mode) = (self.rng.u32(..256), self.rng.u32(..4));
        text += &format!("if (input.bytes[1] + i > {threshold}) modes[{mode}] ^= 1;\n");
        text += &format!("if ({first} & 1) {second} = {};\n}}\n", self.rng.u32(..3));
        let mode = format!("modes[{}]", self.rng.u32(..4));
        text += &self.declarations(["input.bytes[1]", "input.bytes[1]", &mode, "input.bytes[1]"]);
        text += &format!("v0 = f{}(v1, v2);\n", self.rng.usize(..FUNCTIONS));
        text += &format!("if (v0 {} {}) v3 += 1;\n", self.pick(&COMPARISONS), self.constant());
        text + &self.statement(2) + &self.statement(2)
    }

    fn declarations(&mut self, values: [&str; VARIABLES]) -> String {
        let declare = |(number, value)| format!("{} v{number} = {value};\n", self.kind());
        values.into_iter().enumerate().map(declare).collect()
    }

    fn kind(&mut self) -> &'static str {
        self.pick(&TYPES).0
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.rng.usize(..self.variables))
    }

    fn constant(&mut self) -> String {
        match self.rng.u32(..10) {
            0..3 => self.rng.i32(0..10).to_string(),
            3..7 => self.rng.i32(0..256).to_string(),
            7 => format!("({})", self.rng.i32(-130..0)),
            8 => self.rng.i32(256..66_000).to_string(),
            _ => {
                let edge = 1u64 << self.pick(&[7, 8, 15, 16, 31, 32, 63]);
                format!("{:#x}", edge.wrapping_add_signed(self.rng.i64(-100..3)))
            }
        }
    }

    fn cell(&mut self, depth: u32) -> String {
        let (kind, size) = self.pick(&TYPES);
        let index = match self.rng.u32(..4) {
            0 => self.rng.u32(..8 / size).to_string(),
            1 => format!("(u32){} % 3", self.expression(depth)),
            _ => format!("{} & {}", self.expression(depth), 32 / size - 1),
        };
        format!("memory.{kind}[{index}]")
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..5) == 0 {
            return self.variable();
        }
        let a = self.expression(depth - 1);
        let b = if self.rng.bool() { self.expression(depth - 1) } else { self.constant() };
        let choices = match self.style {
            Style::Linear => 7,
            Style::Bitwise => 15,
            Style::Anything => 20,
        };
        let text = match self.rng.u32(..choices) {
            0..3 => format!("{a} {} {b}", self.pick(&["+", "-"])),
            3 => format!("{b} - {a}"),
            4 => format!("{a} * {}", self.pick(&[2, 3, 4, 5, 10, 255, 256, -1, -3, 1 << 24])),
            5 => format!("({}){a}", self.kind()),
            6 => {
                let divisor = self.pick(&[2, 3, 4, 7, 10, 16, 100, 256, -2, -5]);
                format!("{a} {} {divisor}", self.pick(&["/", "%"]))
            }
            7 | 8 => format!("{a} {} {b}", self.pick(&["&", "|", "^"])),
            9 => format!("{a} >> {}", self.rng.u32(1..9)),
            10 => {
                let (kind, bits) = self.pick(&[("u32", 32), ("i32", 32), ("u64", 64), ("i64", 64)]);
                let (left, right) = (self.rng.u32(..bits), self.rng.u32(..bits));
                format!("({kind}){a} << {left} >> {}", self.pick(&[0, left, right]))
            }
            11 => format!("{a} {} {b}", self.pick(&COMPARISONS)),
            12 => format!("table[{a} & 15]"),
            13 => self.cell(depth - 1),
            14 => format!("{}{a}", self.pick(&["~", "-", "!"])),
            15 => format!("{a} * {b}"),
            16 => format!("{a} {} ({b} & 31)", self.pick(&["<<", ">>"])),
            17 => format!("{a} {} (({b} & 15) + 1)", self.pick(&["/", "%"])),
            18 => format!("{a} < {b} ? {} : {}", self.variable(), self.constant()),
            _ => {
                let op = self.pick(&["mulh", "mulhu", "mulhsu", "sllw", "sraw", "srl", "sra"]);
                format!("RAW(\"{op}\", {a}, {b})")
            }
        };
        format!("({text})")
    }

    fn comparison(&mut self) -> String {
        let depth = self.rng.u32(..3);
        let a = self.expression(depth);
        let b = if self.rng.bool() { self.expression(1) } else { self.constant() };
        format!("{a} {} {b}", self.pick(&COMPARISONS))
    }

    fn condition(&mut self) -> String {
        match self.rng.u32(..6) {
            0 => format!("{} && {}", self.comparison(), self.comparison()),
            1 => format!("{} || {}", self.comparison(), self.comparison()),
            _ => self.comparison(),
        }
    }

    /// A statement that ends the path or the function, on some inputs at least.
    fn ending(&mut self) -> String {
        let value = self.expression(1);
        match self.rng.u32(..7) {
            0 => format!("return {value};"),
            1 => format!("system_call(93, {value} & 255, 0, 0);"),
            2 => "*(volatile u32 *)OPAQUE(0) = 1;".to_owned(),
            3 => "__builtin_trap();".to_owned(),
            4 => {
                let pointer = format!("(u64)&memory & -OPAQUE({})", self.comparison());
                format!("v0 += ((volatile u8 *)({pointer}))[{value} & 7];")
            }
            _ => format!("v1 = RAW(\"{}\", {}, {value});", self.pick(&DIVISIONS), self.variable()),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let target = self.variable();
        let choices = match (depth, self.may_call) {
            (0, _) => 4,
            (_, false) => 10,
            (_, true) => 15,
        };
        let text = match self.rng.u32(..choices) {
            0..3 => format!("{target} {} {};", self.pick(&["=", "+=", "-="]), self.expression(2)),
            3 => format!("{} = {};", self.cell(1), self.expression(1)),
            4..8 => {
                let condition = self.condition();
                let [then, otherwise] = [(); 2].map(|()| self.statement(depth - 1));
                format!("if ({condition}) {{\n{then}}} else {{\n{otherwise}}}")
            }
            8 | 9 => format!("if ({}) {}", self.condition(), self.ending()),
            10 | 11 => {
                let (bound, condition) = (self.rng.u32(2..5), self.comparison());
                let (body, step) = (self.statement(depth - 1), self.constant());
                format!(
                    "for (int i = 0; i < {bound} && {condition}; i++) {{\n\
                     {body}{target} += {step};\n}}"
                )
            }
            12 => {
                let mut text = format!("switch ({} & 7) {{\n", self.expression(1));
                for case in 0..6 {
                    let (body, end) = (self.statement(0), self.pick(&["break;", "break;", ""]));
                    text += &format!("case {case}: {body}{end}\n");
                }
                text + "}"
            }
            choice => {
                let callee = match choice {
                    13 => format!("f{}", self.rng.usize(..FUNCTIONS)),
                    _ => format!("functions[{} & 3]", self.expression(1)),
                };
                format!("{target} = {callee}({}, {});", self.expression(1), self.variable())
            }
        };
        text + "\n"
    }
}
