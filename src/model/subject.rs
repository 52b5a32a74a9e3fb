//! A variable's name, with its category.

use std::fmt;

use super::Category;

/// Written `var.region` or `env.AWS_REGION`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Subject {
    pub category: Category,
    pub key: String,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.category {
            Category::Terraform => write!(f, "var.{}", self.key),
            other => write!(f, "{other}.{}", self.key),
        }
    }
}
