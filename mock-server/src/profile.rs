//! The ways in which servers differ.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Hcp,
    OlderTfe,
    Otf,
    Terrakube,
}

/// What becomes of `include=vars` on the workspace list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Include {
    Honoured,
    Refused,
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateUrl {
    /// A signed URL on another origin.
    Blob,
    /// A path on the API's host that needs the token.
    Relative,
    /// A URL on the API's host that needs the token and redirects to a blob.
    Redirecting,
}

/// A product, and a switch for each behaviour that is unverified or varies.
#[derive(Clone, Debug)]
pub struct Profile {
    pub product: Product,
    pub base_path: &'static str,
    pub all_vars: bool,
    pub all_vars_honours_priority: bool,
    pub include_vars: Include,
    pub secrets_read_as_null: bool,
    pub sets: bool,
    pub pages_set_variables: bool,
    pub created_status: u16,
    pub state_url: StateUrl,
    pub two_step_state_upload: bool,
}

impl Profile {
    pub fn hcp() -> Self {
        Self {
            product: Product::Hcp,
            base_path: "/api/v2/",
            all_vars: true,
            all_vars_honours_priority: true,
            include_vars: Include::Honoured,
            secrets_read_as_null: true,
            sets: true,
            pages_set_variables: false,
            created_status: 201,
            state_url: StateUrl::Redirecting,
            two_step_state_upload: true,
        }
    }

    /// Terraform Enterprise of mid-2023: sets and projects, but no priority, tag bindings or inherited settings.
    pub fn older_tfe() -> Self {
        Self {
            product: Product::OlderTfe,
            all_vars: false,
            include_vars: Include::Refused,
            pages_set_variables: true,
            created_status: 200,
            state_url: StateUrl::Blob,
            two_step_state_upload: false,
            ..Self::hcp()
        }
    }

    pub fn otf() -> Self {
        Self {
            product: Product::Otf,
            all_vars: false,
            include_vars: Include::Ignored,
            secrets_read_as_null: false,
            state_url: StateUrl::Relative,
            ..Self::hcp()
        }
    }

    pub fn terrakube() -> Self {
        Self { product: Product::Terrakube, base_path: "/remote/tfe/v2/", sets: false, ..Self::otf() }
    }

    pub(crate) fn is(&self, product: Product) -> bool {
        self.product == product
    }

    /// Projects, team access, state consumers, and filters that work.
    pub(crate) fn is_hashicorp(&self) -> bool {
        matches!(self.product, Product::Hcp | Product::OlderTfe)
    }
}
