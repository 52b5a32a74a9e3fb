//! How people name workspaces.

use std::fmt;
use std::str::FromStr;

use super::Host;
use crate::{Code, Diagnostic, Error};

/// `[[HOST/]ORG/]WORKSPACE`, or a workspace's URL. The last part may be a glob.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// The host, if given.
    pub host: Option<Host>,
    /// The organization, if given.
    pub organization: Option<String>,
    /// The workspace's name, or a glob.
    pub name: String,
}

/// An [`Address`] with every part known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The host.
    pub host: Host,
    /// The organization.
    pub organization: String,
    /// The workspace's name, or a glob.
    pub name: String,
}

impl Address {
    /// Workspace names hold no dot, so an operand whose last part has one is a file.
    pub(crate) fn names_a_file(operand: &str) -> bool {
        !operand.contains("://")
            && operand
                .rsplit(['/', '\\'])
                .next()
                .is_some_and(|last| last.contains('.'))
    }

    /// Whether it may stand for many workspaces.
    pub fn is_glob(&self) -> bool {
        self.name.contains(['*', '?'])
    }

    /// Whether `name` can be an organization or a workspace, and so a part of a URL or a path.
    pub(crate) fn is_name(name: &str) -> bool {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts: Vec<_> = match text.split_once("://") {
            Some((_, rest)) => match rest.split(['/', '?', '#']).collect::<Vec<_>>()[..] {
                [host, "app", organization, "workspaces", name, ..] => {
                    vec![host, organization, name]
                }
                _ => Vec::new(),
            },
            None => text.split('/').collect(),
        };
        let (host, organization, name) = match parts[..] {
            [name] => (None, None, name),
            [organization, name] => (None, Some(organization), name),
            [host, organization, name] => (Some(host.parse()?), Some(organization), name),
            _ => (None, None, ""),
        };
        if !Self::is_name(&name.replace(['*', '?'], "x")) || !organization.is_none_or(Self::is_name)
        {
            let shown = text.rsplit('@').next().unwrap_or(text);
            return Err(Diagnostic::error(Code::Usage, format!("\"{shown}\" is not a workspace address"))
                .help("Write WORKSPACE, ORG/WORKSPACE or HOST/ORG/WORKSPACE, or paste the workspace's URL.")
                .into());
        }
        Ok(Self {
            host,
            organization: organization.map(str::to_owned),
            name: name.to_owned(),
        })
    }
}

impl From<Location> for Address {
    fn from(location: Location) -> Self {
        Self {
            host: Some(location.host),
            organization: Some(location.organization),
            name: location.name,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.organization, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_browser_url_is_an_address() {
        let pasted: Address =
            "https://tfe.example.test:8443/app/acme/workspaces/shop/variables?x=1"
                .parse()
                .unwrap();
        assert_eq!(pasted, "tfe.example.test:8443/acme/shop".parse().unwrap());
        assert_eq!(
            (pasted.organization.unwrap().as_str(), pasted.name.as_str()),
            ("acme", "shop")
        );
    }

    #[test]
    fn anything_else_is_refused() {
        for bad in [
            "",
            "acme/",
            "a/b/c/d",
            "acme/..",
            "tfe.example.test/acme",
            "*/shop",
            "https://a.test/app/acme",
        ] {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_dot_in_the_last_part_means_a_file() {
        for (operand, is_file) in [
            ("a.tfvars", true),
            (r"C:\in\.env", true),
            ("a.test/acme/shop", false),
            (r".\dir\shop", false),
        ] {
            assert_eq!(Address::names_a_file(operand), is_file, "{operand}");
        }
    }
}
