//! Prints an input for each bug of a program: `cargo run --example find_crash -- PROGRAM`.

use std::time::Duration;

use rvase::Explorer;

fn main() -> Result<(), rvase::Error> {
    let program = std::env::args().nth(1).unwrap_or("selfie-programs/bin/password".to_owned());
    let explorer = Explorer::load(program)?.sym_stdin(0..=8).max_time(Duration::from_secs(60));
    let exploration = explorer.explore()?;
    for finding in exploration.findings() {
        println!("{finding}, on \"{}\"", finding.stdin().escape_ascii());
    }
    println!("{:?}", exploration.verdict());
    Ok(())
}
