//! What can be said of state and locks without holding any state.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct StateIdentity {
    pub lineage: String,
    pub serial: u64,
    #[serde(skip)]
    pub md5: String,
}

/// Why a workspace is locked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lock {
    /// A migration is writing its state, or was killed while it did.
    Copying,
    /// It is the source of a migration.
    Frozen,
    /// The reason that someone else gave, which may be empty.
    Foreign(String),
    /// The server reports no reasons.
    Unexplained,
}

impl Lock {
    pub fn of_reason(reason: &str) -> Self {
        let ours = [Self::Copying, Self::Frozen]
            .into_iter()
            .find(|lock| lock.reason() == reason);
        ours.unwrap_or_else(|| Self::Foreign(reason.to_owned()))
    }

    /// A later run knows its own locks by these words.
    pub fn reason(&self) -> &str {
        match self {
            Self::Copying => "tfvarsync migrate: copying state",
            Self::Frozen => "tfvarsync migrate: this workspace has been migrated",
            Self::Foreign(reason) => reason,
            Self::Unexplained => "",
        }
    }
}

/// Completes "The workspace is ...".
impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Copying | Self::Frozen => write!(f, "locked ({})", self.reason()),
            Self::Foreign(reason) if reason.is_empty() => f.write_str("locked by someone else"),
            Self::Foreign(reason) => write!(f, "locked by someone else ({reason})"),
            Self::Unexplained => f.write_str("locked, and the server does not say why"),
        }
    }
}
