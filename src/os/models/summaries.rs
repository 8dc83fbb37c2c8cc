//! What each model may do, for the analysis of code that is skipped. A model that is not listed
//! here may do anything, so no piece that calls it is skipped.

use crate::analysis::{Allocation, Summary};

/// The library functions that never return, and so need no model to have a summary.
pub const ENDINGS: [&str; 7] =
    ["exit", "_exit", "abort", "__assert_fail", "__stack_chk_fail", "__chk_fail", "__fortify_fail"];

pub fn of(name: &str) -> Summary {
    let prints = |stream, format| Summary::Prints { stream, format };
    match name {
        "malloc" | "valloc" => Summary::Allocates(Allocation::Malloc),
        "calloc" => Summary::Allocates(Allocation::Calloc),
        "realloc" => Summary::Allocates(Allocation::Realloc),
        "memalign" | "aligned_alloc" => Summary::Allocates(Allocation::Memalign),
        "free" => Summary::Frees,
        "malloc_usable_size" => Summary::Returns(None),

        "strlen" => Summary::Measures { limit: None },
        "strnlen" => Summary::Measures { limit: Some(1) },
        "strchr" | "strchrnul" => Summary::FindsInString,
        "memchr" => Summary::Finds { limit: Some(2) },
        "rawmemchr" => Summary::Finds { limit: None },
        "strspn" | "strcspn" => Summary::Spans,
        "memcmp" | "strcmp" | "strncmp" => Summary::Compares,
        "memcpy" | "memmove" => Summary::Copies { returns_end: false },
        "mempcpy" => Summary::Copies { returns_end: true },
        "strcpy" | "stpcpy" => Summary::CopiesString { returns_end: name == "stpcpy" },
        "strncpy" | "stpncpy" => Summary::PadsString { returns_end: name == "stpncpy" },
        "memset" => Summary::Fills,

        "printf" | "vprintf" => prints(None, Some(0)),
        "__printf_chk" | "__vprintf_chk" => prints(None, Some(1)),
        "fprintf" | "vfprintf" | "__vfprintf_internal" => prints(Some(0), Some(1)),
        "__fprintf_chk" | "__vfprintf_chk" => prints(Some(0), Some(2)),
        "puts" | "putchar" => prints(None, None),
        "fputs" | "putc" | "fputc" => prints(Some(1), None),
        "fwrite" => prints(Some(3), None),
        "fflush" | "fclose" | "freopen" => Summary::Declines,

        "__VERIFIER_assume" => Summary::Returns(Some(0)),
        _ => match name.strip_prefix("__VERIFIER_nondet_") {
            Some(kind) => Summary::Draws { is_float: matches!(kind, "float" | "double") },
            None => Summary::Opaque,
        },
    }
}
