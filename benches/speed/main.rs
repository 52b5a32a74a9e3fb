//! Times every command, and the library's main calls, against the mock server.
//!
//! `cargo bench` runs everything. `cargo bench -- WORD` runs the groups whose names hold WORD.
//! `SEED` repeats an earlier run's inputs. `terraform` must be on PATH. It needs Unix.

#[cfg(unix)]
mod bench;
#[cfg(unix)]
mod groups;
#[cfg(unix)]
mod inputs;
#[cfg(unix)]
mod library;
#[cfg(unix)]
mod many;
#[cfg(unix)]
mod sizes;
#[cfg(unix)]
mod stage;

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    let arguments: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    match arguments
        .split_first()
        .map(|(first, rest)| (first.as_str(), rest))
    {
        Some(("--measure", command)) => stage::measure(command),
        Some(("--library", call)) => library::call(call),
        filter => return bench::run(filter.map_or("", |(word, _)| word)),
    }
    std::process::ExitCode::SUCCESS
}

#[cfg(not(unix))]
fn main() {
    eprintln!("The benchmark measures memory with getrusage, so it needs Unix.");
}
