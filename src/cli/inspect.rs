//! `rvase info` and `rvase disasm`.

use std::sync::Arc;

use super::{Exit, print};
use crate::os::{self, Launch, Unsupported};
use crate::program::{Libc, Program};
use crate::{isa, text};

fn unsupported(program: &Program) -> Vec<String> {
    const SHOWN: usize = 5;
    let Unsupported { extensions, instructions, calls } = Unsupported::of(program);
    let place = |&(pc, bits): &(u64, u32)| {
        let function =
            program.image.symbols.containing(pc).map(|it| format!(" in {}", it.display_name()));
        format!("{bits:#010x} at {pc:#x}{}", function.unwrap_or_default())
    };
    let more =
        (instructions.len() > SHOWN).then(|| format!("and {} more", instructions.len() - SHOWN));
    let lists = [
        ("extensions", extensions),
        ("instructions", instructions.iter().take(SHOWN).map(place).chain(more).collect()),
        ("system calls, if they are made", calls.into_iter().map(String::from).collect()),
    ];
    let lines = lists.into_iter().filter(|(_, list)| !list.is_empty());
    let lines = Vec::from_iter(lines.map(|(what, list)| format!("{what}: {}", list.join(", "))));
    if lines.is_empty() { vec!["nothing".into()] } else { lines }
}

pub fn info(program: &Program) -> Exit {
    let image = &program.image;
    let linking = match (&image.interpreter, image.relocatable) {
        _ if program.is_library => "a shared library; call its functions with --entry".to_owned(),
        (Some(loader), _) => format!("dynamic, by {}", text::line(loader)),
        (None, true) => "static, position-independent".to_owned(),
        (None, false) => "static".to_owned(),
    };
    let libc = match image.libc.or_else(|| image.stripped_libc()) {
        Some(Libc::Glibc) => "glibc",
        Some(Libc::Musl) => "musl",
        Some(Libc::Picolibc) => "picolibc",
        None if image.interpreter.is_some() => "from the sysroot",
        None => "none",
    };
    let stripped = if image.stripped_libc().is_some() { ", stripped" } else { "" };
    let launch = Launch::new(Arc::new(program.clone()), b"");
    let checks: Vec<String> = launch.checks.iter().map(|kind| kind.to_string()).collect();
    let own: Vec<_> =
        image.symbols.functions().filter(|function| image.is_user_code(function.address)).collect();
    let has_lines =
        own.iter().take(8).any(|function| image.locate(function.address)[0].line.is_some());
    print(|out| {
        writeln!(out, "platform    {}", program.platform)?;
        writeln!(out, "extensions  {}", text::line(&image.extensions().join(" ")))?;
        writeln!(out, "linking     {linking}")?;
        writeln!(out, "language    {}", image.language())?;
        writeln!(out, "C library   {libc}{stripped}")?;
        writeln!(out, "entry       {:#x}", image.entry)?;
        for segment in &image.segments {
            writeln!(
                out,
                "segment     {:#x} {} {} bytes",
                segment.address,
                segment.permissions,
                text::count(segment.size)
            )?;
        }
        match image.debug_gap().map(|gap| text::line(&gap)) {
            Some(gap) if has_lines => writeln!(out, "lines       yes, but {gap}")?,
            Some(gap) => writeln!(out, "lines       no: {gap}")?,
            None if has_lines => writeln!(out, "lines       yes")?,
            None => writeln!(out, "lines       no; compile with -g to see them in findings")?,
        }
        for (_, path, _) in image.debug_files() {
            writeln!(out, "debug file  {}", text::line(&path.to_string_lossy()))?;
        }
        writeln!(out, "checks      {}", checks.join(", "))?;
        if let Some(why) = launch.why_no_heap() {
            writeln!(out, "unchecked   the heap: {why}")?;
        }
        for (name, address) in os::recognised(program) {
            writeln!(out, "recognised  {address:#x} {name}")?;
        }
        unsupported(program)
            .iter()
            .try_for_each(|line| writeln!(out, "unsupported {}", text::line(line)))?;
        writeln!(
            out,
            "symbols     {} functions, {} of them the program's own",
            image.symbols.functions().count(),
            own.len()
        )?;
        own.iter().try_for_each(|function| {
            writeln!(out, "  {:#10x}  {}", function.address, text::line(&function.display_name()))
        })
    })
}

pub fn disasm(program: &Program) -> Exit {
    let image = &program.image;
    let function_at =
        |pc: u64| image.symbols.containing(pc).filter(|function| function.address == pc);
    print(|out| {
        for (pc, bytes, insn) in
            image.code().into_iter().flat_map(|(start, code)| isa::sweep(start, code))
        {
            if let Some(function) = function_at(pc) {
                writeln!(out, "\n{pc:016x} <{}>:", text::line(&function.display_name()))?;
            }
            let bits: Vec<u8> = bytes.iter().rev().copied().collect();
            let listing = insn.map_or("(unknown)".to_owned(), |insn| isa::disassemble(&insn, pc));
            let callee = insn
                .filter(|insn| insn.op == isa::Op::Jal)
                .and_then(|insn| function_at(pc.wrapping_add_signed(insn.imm)));
            let callee =
                callee.map(|function| format!(" <{}>", text::line(&function.display_name())));
            writeln!(
                out,
                "{pc:8x}:  {:<8}  {listing}{}",
                text::hex(&bits),
                callee.unwrap_or_default()
            )?;
        }
        Ok(())
    })
}
