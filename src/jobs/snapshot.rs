//! Saving an organization as a snapshot.

use std::path::Path;

use super::Session;
use super::left_out::{fit_to_commit, mark_as_before};
use crate::format::snapshot;
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::model::{Organization, SecretNames};
use crate::remedy::Remedy;
use crate::text::listed;
use crate::{Code, Diagnostic, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Replace {
    IfNothingIsLost,
    AnySnapshot,
}

pub(super) fn render(session: &Session, organization: Organization) -> Result<String> {
    let text = snapshot::render(&fit_to_commit(session, organization, "snapshot")?);
    files::require_within(Path::new("The snapshot"), text.len(), SNAPSHOT_BYTES)
        .map_err(advise_fewer)?;
    Ok(text)
}

fn advise_fewer(error: Error) -> Error {
    match error.code() {
        Code::Limit => error.map(|problem| problem.help("Take several, of fewer workspaces each.")),
        _ => error,
    }
}

pub(super) fn save(
    session: &Session,
    mut organization: Organization,
    path: &Path,
    replace: Replace,
) -> Result<()> {
    if let Some(present) = files::read_if_written(path, SNAPSHOT_BYTES)? {
        let refusal = |reason: &str| {
            Diagnostic::error(
                Code::WouldOverwrite,
                format!("{} was not replaced: {reason}", path.display()),
            )
            .help("Choose another name.")
        };
        let loss = match snapshot::parse_packed(&present) {
            Ok((mut earlier, packed)) => {
                drop(present);
                packed.unpack_into(&mut earlier, Some(&organization));
                mark_as_before(&mut organization, &earlier, SecretNames::default());
                loss_in_replacing(&earlier, &organization)
            }
            Err(_) if snapshot::is_or_was_one(&present.text) => {
                let (nothing, names) = (
                    organization.without_contents(),
                    snapshot::declared_in_faulty(&present),
                );
                mark_as_before(&mut organization, &nothing, names);
                Some("it is a snapshot that this release cannot read".to_owned())
            }
            Err(_) => return Err(refusal("it is not a snapshot").into()),
        };
        if let Some(loss) = loss
            && replace == Replace::IfNothingIsLost
        {
            return Err(refusal(&loss).remedy(Remedy::Overwrite).into());
        }
    }
    let organization = fit_to_commit(session, organization, "snapshot")?;
    files::stream_private(path, SNAPSHOT_BYTES, |out| {
        snapshot::write(out, &organization)
    })
    .map_err(advise_fewer)
}

/// What later audits would no longer compare, if `new` took the place of `earlier`.
pub(super) fn loss_in_replacing(earlier: &Organization, new: &Organization) -> Option<String> {
    let dropped: Vec<_> = earlier.parts.difference(&new.parts).collect();
    if !earlier.is_same_as(new) {
        Some(format!(
            "it is of another organization, {}/{}",
            earlier.host, earlier.name
        ))
    } else if !new.selection.includes(&earlier.selection) {
        let name = &earlier.name;
        Some(format!(
            "it covers {name}/{}, and this would cover only {name}/{}",
            earlier.selection, new.selection
        ))
    } else if !dropped.is_empty() {
        Some(format!("it also holds {}", listed(dropped)))
    } else {
        None
    }
}
