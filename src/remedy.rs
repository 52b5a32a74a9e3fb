//! Ways out of a problem that take a choice by the caller. The command line names the flag for each.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    // Reaching a workspace.
    NameHost,
    NameOrganization,
    NameWorkspace,
    WorkInModule,
    LogIn {
        host: String,
    },
    ShowToken,
    TrustCertificate,
    WaitLonger,
    GoWithoutSets,

    // Files.
    TakeSnapshot,
    UseAsSnapshot,
    SaveLookAlikes,
    Overwrite,
    PullToDefaultPath,
    PullAsShell,

    // Running.
    UseRun,
    SupplyToRun,
    AllowDefault {
        key: String,
    },
    AllowEnv {
        name: String,
    },
    KeepEnv {
        name: String,
    },
    UseAsEnv,
    DropAsEnv,

    // Writing variables.
    Store {
        key: String,
        spelling: Spelling,
    },
    StoreAsHcl,
    TurnHclOn {
        key: String,
        set: Option<String>,
    },
    StoreAsSecret,
    GiveValuePrivately,
    GiveEmptyValue,
    NameValueSource,
    ChooseHclFlag,
    ChooseCategory,
    WriteKeyAs {
        key: String,
        is_env: bool,
    },
    MeanTheSetting,
    PullInParts,
    Unset,
    Prune,
    OverwriteSecrets,
    UnsetIn {
        key: String,
        is_env: bool,
        place: Place,
    },
    DeleteSet(Place),
    DeleteWorkspace(String),
    PruneExtras,
    MigrateInstead,
    GiveValueToRename,
    OnlyWhereDefined,
    DeleteAnyway,
    Reveal,

    // Migrating.
    ChooseWorkspaces(String),
    CopyAllWorkspaces,
    SupplyToMigration,
    NameSecretsFolder,
    NameInputFormat,
    /// The word for a kind of thing that a migration moves.
    Skip(&'static str),
    FlattenSets,
    AllowSideEffects,
    CopyAutoDestroy,
    /// The entries to fill in.
    Map(String),
    MapVersion,
    DecideOnState,
    GoWithoutState,
    GoWithoutHistory,
    LockSource,
    LeaveSourceUnlocked,
}

/// What a command to paste is aimed at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// By its address.
    Workspace(String),
    Set {
        host: String,
        organization: String,
        name: String,
    },
}

impl Remedy {
    pub fn is_only_for_migrations(&self) -> bool {
        matches!(
            self,
            Self::Skip(_) | Self::FlattenSets | Self::Map(_) | Self::MapVersion
        )
    }
}

/// How a variable has to be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Text,
    Hcl,
    Secret,
}
