//! `cogflow manual`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::{Generator, Shell};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to fill, laid out like /usr/share; try ~/.local/share
    dir: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    write(&args.dir).with_context(|| {
        format!(
            "cannot write the manual to {}; choose a folder that you may write to",
            args.dir.display()
        )
    })
}

fn write(share: &Path) -> std::io::Result<()> {
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(super::Cli::command(), pages)?;

    let mut command = super::Cli::command().bin_name("cogflow");
    command.build();
    for (shell, folder, name) in [
        (Shell::Bash, "bash-completion/completions", "cogflow"),
        (Shell::Fish, "fish/vendor_completions.d", "cogflow.fish"),
        (Shell::Zsh, "zsh/vendor-completions", "_cogflow"),
    ] {
        let folder = share.join(folder);
        fs::create_dir_all(&folder)?;
        shell.try_generate(&command, &mut fs::File::create(folder.join(name))?)?;
    }
    Ok(())
}
