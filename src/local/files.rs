//! Reading files within a limit, and replacing them atomically.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::format::map::NameMap;
use crate::format::rules::Rules;
use crate::format::{Format, Source, VariableFile};
use crate::limits::FILE_BYTES;
use crate::{Code, Diagnostic, Error, Result};

pub(crate) fn failure(action: &str, path: &Path, error: io::Error) -> Error {
    // The kind says less than the system's own words, but a wrapped error's text may name a temporary file.
    let cause = if error.raw_os_error().is_some() {
        error.to_string()
    } else {
        error.kind().to_string()
    };
    Diagnostic::error(Code::Io, format!("Cannot {action} {}", path.display()))
        .detail(cause)
        .into()
}

pub(crate) fn read(path: &Path) -> Result<Source> {
    read_within(path, FILE_BYTES)
}

pub(crate) fn read_within(path: &Path, limit: usize) -> Result<Source> {
    let file = File::open(path).map_err(|error| failure("read", path, error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    require_within(path, usize::try_from(size).unwrap_or(usize::MAX), limit)?;
    read_stream(path, file, limit)
}

pub(crate) fn read_stream(name: &Path, stream: impl Read, limit: usize) -> Result<Source> {
    Source::decode(name.display().to_string(), read_bytes(name, stream, limit)?)
}

/// The text of one value, whose line ends are part of it.
pub(crate) fn read_verbatim(name: &Path, stream: impl Read) -> Result<String> {
    Source::decode_verbatim(
        name.display().to_string(),
        &read_bytes(name, stream, FILE_BYTES)?,
    )
}

pub(super) fn read_bytes(name: &Path, stream: impl Read, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| failure("read", name, error))?;
    require_within(name, bytes.len(), limit)?;
    Ok(bytes)
}

pub(crate) fn require_within(path: &Path, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(Diagnostic::error(
            Code::Limit,
            format!("{} passes the limit of {} MiB", path.display(), limit >> 20),
        )
        .into());
    }
    Ok(())
}

/// `None` only if there is no such file; an unreadable one is an error.
pub(crate) fn read_if_present(path: &Path, limit: usize) -> Result<Option<Source>> {
    match path.metadata() {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        _ => read_within(path, limit).map(Some),
    }
}

/// The names of all that is in `directory`, sorted. A missing directory has none.
pub(crate) fn entry_names(directory: &Path) -> Result<Vec<String>> {
    let entries = match std::fs::read_dir(directory.join(".")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
            .map_err(|error| failure("list", directory, error))?,
    };
    let mut names: Vec<_> = entries
        .iter()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    Ok(names)
}

/// The files in `directory`, each with its name.
pub(crate) fn list(directory: &Path) -> Result<Vec<(String, PathBuf)>> {
    let paths = entry_names(directory)?
        .into_iter()
        .map(|name| (name.clone(), directory.join(name)));
    Ok(paths.filter(|(_, path)| !path.is_dir()).collect())
}

/// Replaces `path` atomically with a file that only its owner can read. A link is followed.
pub(crate) fn write_private(path: &Path, text: &str) -> Result<()> {
    replace(path, Flush::Yes, |file| file.write_all(text.as_bytes()))
}

/// The same for a text that is written as it is made. Nothing is replaced if it passes `limit`.
pub(crate) fn stream_private(
    path: &Path,
    limit: usize,
    write: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> Result<()> {
    let mut size = 0;
    let outcome = replace(path, Flush::Yes, |file| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        size = usize::try_from(out.stream_position()?).unwrap_or(usize::MAX);
        if size > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(())
    });
    require_within(path, size, limit).and(outcome)
}

/// The same for many files. Only one that replaces another waits for the disk, since only there is anything to lose.
pub(crate) fn write_all_private<'a>(
    files: impl IntoIterator<Item = (PathBuf, &'a str)>,
) -> Result<()> {
    for (path, text) in files {
        let flush = if path.exists() { Flush::Yes } else { Flush::No };
        replace(&path, flush, |file| file.write_all(text.as_bytes()))?;
    }
    Ok(())
}

/// A new file that only its owner can read.
pub(crate) fn create_private(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .write(true)
        .create_new(true)
        .open(path)
        .map_err(|error| failure("write", path, error))
}

#[derive(PartialEq, Eq)]
enum Flush {
    Yes,
    No,
}

fn replace(
    path: &Path,
    flush: Flush,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    require_replaceable(path)?;
    let write = || {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let directory = target.parent().unwrap_or(&target);
        std::fs::create_dir_all(directory)?;
        let mut file = tempfile::Builder::new()
            .prefix(".tfvarsync-")
            .tempfile_in(directory)?;
        fill(file.as_file_mut())?;
        if flush == Flush::Yes {
            file.as_file().sync_all()?;
        }
        put_in_place(file, &target)
    };
    write().map_err(|error| failure("write", path, error))
}

/// Windows does not replace a file while another program has it open, such as a virus scanner or a second pull.
fn put_in_place(mut file: tempfile::NamedTempFile, target: &Path) -> io::Result<()> {
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        let Err(failed) = file.persist(target) else {
            return Ok(());
        };
        let may_be_open = cfg!(windows) && failed.error.kind() == io::ErrorKind::PermissionDenied;
        if !may_be_open || Instant::now() > deadline {
            return Err(failed.error);
        }
        file = failed.file;
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Replaces a file that was read as `earlier`, with the line ends that it had. Fails if it has changed since.
pub(crate) fn rewrite(path: &Path, earlier: &Source, text: &str) -> Result<()> {
    if read_within(path, usize::MAX - 1)?.text != earlier.text {
        let summary = format!("{} was not replaced: it has just changed", path.display());
        return Err(Diagnostic::error(Code::WouldOverwrite, summary)
            .help("Run the command again.")
            .into());
    }
    if earlier.had_crlf {
        write_private(path, &text.replace('\n', "\r\n"))
    } else {
        write_private(path, text)
    }
}

/// What replacing `path` would lose. `None` if there is no such file, or only a blank one.
pub(crate) fn read_if_written(path: &Path, limit: usize) -> Result<Option<Source>> {
    require_replaceable(path)?;
    Ok(read_if_present(path, limit)?.filter(|file| !file.text.trim().is_empty()))
}

pub(crate) fn is_same(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Renaming over a device or a pipe would destroy it.
pub(crate) fn require_replaceable(path: &Path) -> Result<()> {
    if path.exists() && !path.is_file() {
        let problem = Diagnostic::error(
            Code::Io,
            format!("{} is not a regular file", path.display()),
        );
        return Err(problem
            .help("Name a file, or - for standard output.")
            .into());
    }
    Ok(())
}

impl NameMap {
    /// Reads the file that `migrate --map` takes.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&read(path)?)
    }
}

impl Rules {
    /// Reads a file of rules, reporting every fault in it.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&read(path)?)
    }
}

impl VariableFile {
    /// Reads a plain file in the format that its name implies. [`Session::open_file`](crate::Session::open_file) takes
    /// pipes and encrypted files too.
    pub fn open(path: &Path) -> Result<Self> {
        Self::from_source(read(path)?, Format::of(path))
    }
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_open_for_a_moment_is_replaced() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("shop.tfvars");
        std::fs::write(&path, "old").unwrap();
        let open = File::open(&path).unwrap();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(200));
            drop(open);
        });
        write_private(&path, "new").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "new");
    }
}
