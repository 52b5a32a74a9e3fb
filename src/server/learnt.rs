//! What a connection has found out about its server.

use crate::model::Product;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Identity {
    /// Some releases of Terraform Enterprise give no name, so it is taken for one of them.
    #[default]
    Unnamed,
    Known(Product),
    /// Its compatible API has no variables.
    Terrakube,
}

/// What a connection's answers have shown so far.
#[derive(Default)]
pub(super) struct Learnt {
    pub identity: Identity,
    pub api_version: Option<String>,
    pub takes_state_only_inline: bool,
    pub reports_lock_reasons: bool,
}
