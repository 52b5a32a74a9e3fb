//! A private variable file for a child process, which must not outlast us.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files;
use super::platform::{PRIVATE_PREFIX, private_directory};
use crate::format::json;
use crate::{Result, Value};

/// Locked for as long as the directory's owner lives.
const LOCK: &str = "in-use";

/// A private temporary directory with a file of values. Both are gone once this is dropped.
///
/// On Linux the values are only in memory, so they go with the process however it ends. Elsewhere the next
/// process to make such a file removes what a killed one left.
pub struct ValuesFile {
    file: PathBuf,
    // Declared before the directory, since Windows cannot remove a file that is open.
    _content: File,
    _lock: File,
    directory: TempDir,
}

impl ValuesFile {
    pub(crate) fn new(values: &BTreeMap<String, Value>) -> Result<Self> {
        let temporary = std::env::temp_dir();
        remove_abandoned(&temporary);
        Self::create(&json::ascii(json::document(values)))
            .map_err(|error| files::failure("create a private file in", &temporary, error))
    }

    fn create(text: &str) -> io::Result<Self> {
        let directory = private_directory()?;

        // It gets its name once it is locked, so that nobody takes it for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&directory)?;
        lock.as_file().lock()?;
        let lock = lock.persist(directory.path().join(LOCK))?;

        let file = std::path::absolute(directory.path().join("workspace.tfvars.json"))?;
        let mut content = match in_memory(&file) {
            Ok(content) => content,
            Err(_) => tempfile::NamedTempFile::new_in(&directory)?.persist(&file)?,
        };
        content.write_all(text.as_bytes())?;
        Ok(Self {
            file,
            _content: content,
            _lock: lock,
            directory,
        })
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }
}

/// Terraform reads JSON only under a name that says so, hence the link.
#[cfg(target_os = "linux")]
fn in_memory(link: &Path) -> io::Result<File> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::PermissionsExt;

    let file = File::from(rustix::fs::memfd_create(
        "tfvarsync",
        rustix::fs::MemfdFlags::CLOEXEC,
    )?);
    file.set_permissions(PermissionsExt::from_mode(0o600))?;
    let target = Path::new("/proc/self")
        .canonicalize()?
        .join(format!("fd/{}", file.as_raw_fd()));
    std::os::unix::fs::symlink(target, link)?;
    Ok(file)
}

#[cfg(not(target_os = "linux"))]
fn in_memory(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

fn remove_abandoned(temporary: &Path) {
    for entry in std::fs::read_dir(temporary).into_iter().flatten().flatten() {
        let (directory, lock) = (entry.path(), entry.path().join(LOCK));
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(PRIVATE_PREFIX)
            && lock.is_file()
            && File::open(&lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _another_user_s = std::fs::remove_dir_all(directory);
        }
    }
}
