//! `rvase completions` and `rvase man`, both made from the definitions of the options.

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, Exit, print};

const EXIT_STATUS: &str = "\
.SH EXIT STATUS
0 if the job ran, whatever it found; 10 for a finding and 20 for an incomplete run, under
\\fB\\-\\-fail\\-on\\fR; 2 for bad usage or input; 1 for any other failure.
";

pub fn completions(shell: clap_complete::Shell) -> Exit {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rvase", &mut script);
    print(|out| out.write_all(&script))
}

/// One page, with a section for each command.
pub fn page() -> Exit {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    print(|out| {
        let whole = Man::new(command.clone());
        whole.render_title(out)?;
        whole.render_name_section(out)?;
        whole.render_synopsis_section(out)?;
        for subcommand in command.get_subcommands() {
            let (part, mut text) = (Man::new(subcommand.clone()), Vec::new());
            part.render_synopsis_section(&mut text)?;
            part.render_description_section(&mut text)?;
            part.render_options_section(&mut text)?;
            writeln!(out, ".SH RVASE {}", subcommand.get_name().to_uppercase())?;
            out.write_all(String::from_utf8_lossy(&text).replace(".SH ", ".SS ").as_bytes())?;
        }
        out.write_all(EXIT_STATUS.as_bytes())
    })
}
