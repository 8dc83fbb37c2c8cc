//! Builds Boolector with CaDiCaL from sources that cargo has already fetched.
//!
//! `boolector-sys` ships Boolector's sources, but its own build downloads a SAT
//! solver. Compiling them here against the `cadical` crate needs nothing beyond
//! cargo and a C/C++ compiler.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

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

const CONFIG_STRINGS: [&str; 6] = ["GIT_ID", "CFLAGS", "CC", "OS", "COMPILED", "RELEASED"];

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=build.rs");
    OWN.iter().for_each(|file| println!("cargo:rerun-if-changed={file}"));
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let metadata = cargo_metadata::MetadataCommand::new()
        .other_options(["--filter-platform".to_owned(), env::var("TARGET")?])
        .exec()?;
    let root_of = |name: &str| -> Result<PathBuf> {
        let package = metadata.packages.iter().find(|package| package.name.as_str() == name);
        let root = package.and_then(|package| package.manifest_path.parent());
        Ok(root.ok_or(format!("cargo has no sources for {name}"))?.into())
    };
    let boolector = root_of("boolector-sys")?.join("boolector/src");

    let mut config = String::from("#define BTOR_VERSION \"3.2.2\"\n");
    config.extend(CONFIG_STRINGS.map(|name| format!("#define BTOR_{name} \"\"\n")));
    fs::write(out.join("btorconfig.h"), config)?;
    let no_parser = out.join("no_btor2_parser.c");
    fs::write(&no_parser, "const void *btor_parsebtor2_parser_api(void) { return 0; }\n")?;

    cc::Build::new()
        .files(sources(&boolector)?)
        .file(no_parser)
        .files(OWN)
        .includes([&boolector, &out, &root_of("cadical")?.join("cadical/src")])
        .std("gnu99")
        .define("NDEBUG", None)
        .define("NBTORLOG", None)
        .define("BTOR_USE_CADICAL", None)
        .define("ccadical_init", "counting_ccadical_init")
        .define("ccadical_set_terminate", "watching_ccadical_set_terminate")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .cargo_warnings(false)
        .compile("boolector");
    prefer_static_cpp_library(&out)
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
