//! State in a local file. Nothing of it enters an error.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use md5::{Digest, Md5};

use super::files;
use crate::limits::STATE_BYTES;
use crate::model::StateIdentity;
use crate::text::hex;
use crate::{Code, Diagnostic, Result};

fn open(path: &Path) -> Result<BufReader<File>> {
    let file = File::open(path).map_err(|error| files::failure("read", path, error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    files::require_within(
        path,
        usize::try_from(size).unwrap_or(usize::MAX),
        STATE_BYTES,
    )?;
    Ok(BufReader::with_capacity(1 << 16, file))
}

/// Checks that the file is whole, without holding it in memory.
pub(crate) fn identify(path: &Path) -> Result<StateIdentity> {
    match serde_json::from_reader::<_, StateIdentity>(open(path)?) {
        Ok(identity) => Ok(StateIdentity {
            md5: checksum(path)?,
            ..identity
        }),
        Err(_) => Err(invalid(path)),
    }
}

pub(crate) fn invalid(path: &Path) -> crate::Error {
    Diagnostic::error(
        Code::InvalidFile,
        format!("{} is not a Terraform state", path.display()),
    )
    .detail("It is cut short, or is not plain UTF-8 JSON, or has no serial and lineage.")
    .into()
}

pub(crate) fn checksum(path: &Path) -> Result<String> {
    let (mut reader, mut hash) = (open(path)?, Md5::new());
    loop {
        let chunk = reader
            .fill_buf()
            .map_err(|error| files::failure("read", path, error))?;
        if chunk.is_empty() {
            return Ok(hex(&hash.finalize()));
        }
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    files::read_bytes(path, open(path)?, STATE_BYTES)
}
