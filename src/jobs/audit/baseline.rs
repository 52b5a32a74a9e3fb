//! Reading an organization together with its baseline.

use std::path::Path;

use crate::format::snapshot::{self, PackedVariables};
use crate::jobs::Session;
use crate::jobs::left_out::mark_as_before;
use crate::jobs::survey::{self, Survey};
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::model::{Organization, SecretNames};
use crate::server::CrossCheck;
use crate::{Code, Diagnostic, Result};

pub(super) struct Baseline {
    organization: Organization,
    /// The workspaces' variables, if `organization` does not have them yet.
    packed: Option<PackedVariables>,
    /// Noted apart, since an audit without sets drops those that name them.
    secrets: SecretNames,
}

impl Baseline {
    pub fn of(organization: Organization, with_sets: bool) -> Result<Self> {
        if organization.is_flattened() {
            let summary = "A folder whose sets are flattened cannot be a baseline: it does not say where a value is stored";
            return Err(Diagnostic::error(Code::Usage, summary).into());
        }
        Ok(Self {
            secrets: SecretNames::kept_out_of(&organization),
            organization: organization.with_sets(with_sets)?,
            packed: None,
        })
    }

    /// Reads on another thread, so that the time spent waiting for the server is not lost.
    pub async fn open(path: &Path, with_sets: bool) -> Result<Self> {
        let path = path.to_owned();
        let reading = tokio::task::spawn_blocking(move || {
            if path.is_dir() {
                return Self::of(Organization::open(&path)?, with_sets);
            }
            let (organization, packed) =
                snapshot::parse_packed(&files::read_within(&path, SNAPSHOT_BYTES)?)?;
            Ok(Self {
                packed: Some(packed),
                ..Self::of(organization, with_sets)?
            })
        });
        reading.await.expect("reading a baseline does not panic")
    }
}

/// The baseline, with the meaning that it has on the server, and as much of the organization as it holds.
pub(super) async fn read_beside(
    session: &Session,
    survey: &Survey,
    baseline: impl Future<Output = Result<Baseline>>,
) -> Result<(Organization, Organization)> {
    let (
        Baseline {
            organization: mut baseline,
            packed,
            secrets,
        },
        begun,
    ) = tokio::try_join!(baseline, survey::begin(session, survey, session.sets))?;
    let parts: Vec<_> = baseline.parts.iter().copied().collect();
    let mut current = begun
        .finish(&parts, CrossCheck::Against(&baseline.sets))
        .await?;
    if let Some(packed) = packed {
        packed.unpack_into(&mut baseline, Some(&current));
    }
    baseline.adopt_place_of(&current);
    baseline.interpret_as_on(&current.host, &current.name, &current.server);
    mark_as_before(&mut current, &baseline, secrets);
    Ok((baseline, current))
}
