//! Builds Boolector with CaDiCaL from sources that cargo has already fetched.
//!
//! `boolector-sys` ships Boolector's sources, but its own build downloads a SAT
//! solver. Compiling them here against the `cadical` crate needs nothing beyond
//! cargo and a C/C++ compiler.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FOLDERS: [&str; 6] = [".", "dumper", "parser", "preprocess", "sat", "utils"];

/// Programs with a `main` of their own, the parser that needs btor2tools, and the core, which
/// `interrupt.c` includes.
const LEFT_OUT: [&str; 8] = [
    "boolectormain",
    "btormain",
    "btormbt",
    "btormcmain",
    "btoruntrace",
    "btorimc",
    "btorbtor2",
    "btorcore",
];

const OWN: [&str; 2] = ["src/decide/smt/conflicts.c", "src/decide/smt/interrupt.c"];
const OPTIONS: &str = "src/decide/smt/options.cpp";

const CONFIG_STRINGS: [&str; 6] = ["GIT_ID", "CFLAGS", "CC", "OS", "COMPILED", "RELEASED"];

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=build.rs");
    OWN.iter().chain([&OPTIONS]).for_each(|file| println!("cargo:rerun-if-changed={file}"));
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let boolector = root_of("boolector-sys")?.join("boolector/src");
    let cadical = root_of("cadical")?.join("cadical/src");

    let mut config = String::from("#define BTOR_VERSION \"3.2.2\"\n");
    config.extend(CONFIG_STRINGS.map(|name| format!("#define BTOR_{name} \"\"\n")));
    fs::write(out.join("btorconfig.h"), config)?;
    let no_parser = out.join("no_btor2_parser.c");
    fs::write(&no_parser, "const void *btor_parsebtor2_parser_api(void) { return 0; }\n")?;

    cc::Build::new()
        .files(sources(&boolector)?)
        .file(no_parser)
        .files(OWN)
        .includes([&boolector, &out, &cadical])
        .std("gnu99")
        .define("NDEBUG", None)
        .define("NBTORLOG", None)
        .define("BTOR_USE_CADICAL", None)
        .define("getenv", "empty_environment")
        .define("ccadical_init", "counting_ccadical_init")
        .define("ccadical_set_terminate", "watching_ccadical_set_terminate")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .cargo_warnings(false)
        .compile("boolector");
    cc::Build::new().cpp(true).file(OPTIONS).include(cadical).warnings(false).compile("options");
    prefer_static_cpp_library(&out)
}

/// The folder of a direct dependency's sources, be that a registry's, a vendored or a patched one.
///
/// Cargo does not tell, and `cargo metadata` would resolve and fetch the dev-dependencies too. But
/// a package with `links` has had its build script compiled by now, next to this one, and rustc has
/// left a makefile there that names the script's source.
fn root_of(package: &str) -> Result<PathBuf> {
    let script = env::current_exe()?;
    let scripts = script.ancestors().find(|it| it.ends_with("build")).ok_or("no build folder")?;
    let is_of_package = |entry: &DirEntry| {
        entry.depth() != 1 || entry.file_name().to_string_lossy().starts_with(package)
    };
    let entries = WalkDir::new(scripts).max_depth(4).into_iter().filter_entry(is_of_package);
    let makefiles = entries.flatten().filter(|it| it.path().extension() == Some("d".as_ref()));
    let root = |makefile: DirEntry| {
        let rules = fs::read_to_string(makefile.path()).ok()?;
        let root = rules.lines().find_map(|line| line.strip_suffix("/build.rs:"))?;
        Some((makefile.metadata().ok()?.modified().ok()?, PathBuf::from(root.replace("\\ ", " "))))
    };
    // Earlier builds may have taken the package from somewhere else.
    let newest = makefiles.filter_map(root).filter(|(_, root)| root.is_dir()).max();
    Ok(newest.ok_or(format!("no sources of {package} are named in {}", scripts.display()))?.1)
}

/// Loading the shared C++ library that CaDiCaL asks for would take a good part of a short run.
/// Where the compiler has a static one, the linker is made to find that first.
fn prefer_static_cpp_library(out: &Path) -> Result<()> {
    const NAME: &str = "libstdc++.a";
    let mut compiler = cc::Build::new().cpp(true).try_get_compiler()?.to_command();
    let printed = compiler.arg(format!("-print-file-name={NAME}")).output()?.stdout;
    let library = PathBuf::from(String::from_utf8_lossy(&printed).trim());
    if library.is_absolute() {
        // `cc` has put `out` on the search path, and the system's folder has the shared one too.
        fs::write(out.join(NAME), fs::read(library)?)?;
    }
    Ok(())
}

fn sources(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(root.join(folder))? {
            let path = entry?.path();
            let left_out = LEFT_OUT.iter().any(|name| path.file_stem() == Some(name.as_ref()));
            if path.extension() == Some("c".as_ref()) && !left_out {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
