use std::path::PathBuf;

use crate::Result;
use crate::cli::{Status, Terminal, definition};
use crate::local::files;

/// Print a shell's completion script, or write the man pages
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync completions zsh > _tfvarsync
  tfvarsync completions --man man1")]
pub struct Completions {
    /// The shell
    #[arg(required_unless_present = "man")]
    shell: Option<clap_complete::Shell>,
    /// Write a man page for each command into this directory
    #[arg(long, value_name = "DIR", conflicts_with = "shell")]
    man: Option<PathBuf>,
}

impl Completions {
    pub(in crate::cli) fn execute(self, terminal: &Terminal) -> Result<Status> {
        if let Some(directory) = self.man {
            let written = std::fs::create_dir_all(&directory)
                .and_then(|()| clap_mangen::generate_to(definition(), &directory));
            written.map_err(|error| files::failure("write to", &directory, error))?;
        }
        if let Some(shell) = self.shell {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "tfvarsync", &mut script);
            terminal.show_file(&String::from_utf8_lossy(&script))?;
        }
        Ok(Status::Fine)
    }
}
