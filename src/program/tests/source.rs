//! Names and source lines.

use super::{GCC, SAMPLE, program};
use crate::program::Place;

fn place(function: &str, line: u32) -> Place {
    let (function, file) = (Some(function.into()), Some("src/sample.c".into()));
    Place { function, file, line: Some(line), column: None }
}

#[test]
fn an_inlined_line_is_found_and_located_inside_its_caller() {
    for flags in ["-O0 -gdwarf-4", "-O0 -gdwarf-5", "-O2 -gdwarf-5 -static"] {
        let image = program(&format!("{GCC} {flags}"), SAMPLE).image;
        let start = image.line_addresses("sample.c", 6)[0];
        // The optimiser may put an instruction or two of the caller's first.
        let mut places = (start..start + 8).map(|address| image.locate(address).into_iter());
        let expected = [place("scaled", 6), place("user_static", 10)];
        let lines = |at: Place| Place { column: None, ..at };
        assert!(places.any(|at| at.map(lines).eq(expected.clone())), "{flags}");
    }
}

#[test]
fn a_file_is_matched_by_whole_trailing_components() {
    let image = program(&format!("{GCC} -g"), SAMPLE).image;
    let starts = |file, line| image.line_addresses(file, line);
    assert_eq!(starts("./src/sample.c", 13), [image.main().unwrap()]);
    assert!(starts("ample.c", 13).is_empty() && starts("lib/sample.c", 13).is_empty());
    assert!(starts("sample.c", 1).is_empty());
}

#[test]
fn without_debug_information_a_place_is_a_function_or_nothing() {
    let image = program(GCC, SAMPLE).image;
    let in_main = Place { function: Some("main".into()), ..Place::default() };
    assert_eq!(image.locate(image.main().unwrap() + 4), [in_main]);
    assert_eq!(image.locate(u64::MAX), [Place::default()]);
}

#[test]
fn labels_stand_for_functions_except_inside_one() {
    let source = r#"asm(".globl _start; _start: nop; inner: nop; .size _start, . - _start;"
                        ".type _start, @function; _ZN4demo4last17h0123456789abcdefE: nop; nop");"#;
    let image = program(&format!("{GCC} -nostdlib -static"), source).image;
    let name = |offset| image.symbols.containing(image.entry + offset).map(|f| f.display_name());
    assert_eq!([2, 6, 64].map(name), [Some("_start".into()), Some("demo::last".into()), None]);
}

#[test]
fn a_misspelt_name_finds_the_intended_one() {
    let symbols = &program(GCC, SAMPLE).image.symbols;
    assert_eq!(symbols.similar("mian"), ["main"]);
    assert_eq!(symbols.similar("User_Static"), ["user_static"]);
    assert_eq!(symbols.similar("constructor"), ["user_constructor"]);
    assert!(symbols.similar("xyzzy").is_empty());
}

/// A unit and a function that cover `main`, with inlined calls nested inside each other.
#[test]
fn debug_information_that_nests_too_deeply_counts_as_none() {
    let name_with = |depth: u32| {
        let source = format!(
            r#"asm(".text; .globl main; .type main, @function; main: ret; .size main, 2\n"
            ".section .debug_abbrev; .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0\n"
            ".byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x0b, 3, 8, 0, 0; .byte 3, 0x1d, 1, 0, 0, 0\n"
            ".section .debug_info; .4byte 2f - 1f; 1: .2byte 4; .4byte 0; .byte 8\n"
            ".byte 1; .8byte main; .byte 2; .byte 2; .8byte main; .byte 2, 'f', 0\n"
            ".fill {depth}, 1, 3; .fill {depth} + 2, 1, 0; 2: .text");"#
        );
        let image = program(GCC, &source).image;
        image.locate(image.main().unwrap()).pop().unwrap().function.unwrap()
    };
    assert_eq!([900, 200_000].map(name_with), ["f", "main"]);
}
