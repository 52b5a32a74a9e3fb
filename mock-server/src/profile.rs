//! The ways in which servers differ.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Hcp,
    OlderTfe,
    Otf,
    Terrapod,
    Terrence,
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
    /// Whether it leaves out the header or the attribute that gives its name away.
    pub anonymous: bool,
    pub base_path: &'static str,
    pub all_vars: bool,
    pub all_vars_honours_priority: bool,
    pub include_vars: Include,
    pub secrets_read_as_null: bool,
    pub sets: bool,
    /// Whether a list of sets names what each is attached to, and does not only count it.
    pub set_rows_have_ids: bool,
    pub pages_set_variables: bool,
    pub created_status: u16,
    pub state_url: StateUrl,
    pub two_step_state_upload: bool,
}

impl Profile {
    pub fn hcp() -> Self {
        Self {
            product: Product::Hcp,
            anonymous: false,
            base_path: "/api/v2/",
            all_vars: true,
            all_vars_honours_priority: true,
            include_vars: Include::Honoured,
            secrets_read_as_null: true,
            sets: true,
            set_rows_have_ids: true,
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

    /// Terrapod 0.21, except that it serves any organization and not only `default`.
    pub fn terrapod() -> Self {
        Self {
            product: Product::Terrapod,
            secrets_read_as_null: true,
            ..Self::otf()
        }
    }

    /// Terrence of August 2026.
    pub fn terrence() -> Self {
        Self {
            product: Product::Terrence,
            secrets_read_as_null: true,
            ..Self::otf()
        }
    }

    pub fn terrakube() -> Self {
        Self {
            product: Product::Terrakube,
            base_path: "/remote/tfe/v2/",
            sets: false,
            ..Self::otf()
        }
    }

    pub(crate) fn is(&self, product: Product) -> bool {
        self.product == product
    }

    /// Projects, and with them team access and state consumers.
    pub(crate) fn has_projects(&self) -> bool {
        matches!(
            self.product,
            Product::Hcp | Product::OlderTfe | Product::Terrence
        )
    }

    pub(crate) fn has_tag_bindings(&self) -> bool {
        matches!(
            self.product,
            Product::Hcp | Product::Terrapod | Product::Terrence
        )
    }

    pub(crate) fn has_priority(&self) -> bool {
        matches!(
            self.product,
            Product::Hcp | Product::Terrapod | Product::Terrence
        )
    }

    /// Includes and filters that work.
    pub(crate) fn is_hashicorp(&self) -> bool {
        matches!(self.product, Product::Hcp | Product::OlderTfe)
    }
}
