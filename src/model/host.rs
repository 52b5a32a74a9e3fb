//! Hostnames in Terraform's canonical form.

use std::fmt;
use std::str::FromStr;

use crate::{Code, Diagnostic, Error};

/// A server's name, in lower case and Punycode, with its port unless that is 443.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(try_from = "String")]
pub struct Host(String);

impl Host {
    /// HCP Terraform, which Terraform assumes when no host is named.
    pub(crate) fn hcp() -> Self {
        Self("app.terraform.io".into())
    }

    /// The host of `https://host/...`.
    pub(crate) fn of_url(url: &str) -> Option<Self> {
        url.split_once("://")?
            .1
            .split(['/', '?', '#'])
            .next()?
            .parse()
            .ok()
    }

    /// The host that an environment variable named `TF_TOKEN_...` holds a token for.
    pub(crate) fn of_token_variable(name: &str) -> Option<Self> {
        name.strip_prefix("TF_TOKEN_")?
            .replace("__", "-")
            .replace('_', ".")
            .parse()
            .ok()
    }

    pub(crate) fn token_variable(&self) -> String {
        format!("TF_TOKEN_{}", self.0.replace('-', "__").replace('.', "_"))
    }

    /// Terraform's in-process aliases, which are never a server.
    pub(crate) fn is_alias(&self) -> bool {
        matches!(&*self.0, "localterraform.com" | "localtofu.com")
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, port) = text.split_once(':').unwrap_or((text, "443"));
        let name = idna::domain_to_ascii_strict(name)
            .ok()
            .filter(|name| !name.split('.').any(str::is_empty));
        let port = port.parse::<u16>().ok().filter(|_| !port.starts_with('+'));
        match (name, port) {
            (Some(name), Some(443)) => Ok(Self(name)),
            (Some(name), Some(port)) => Ok(Self(format!("{name}:{port}"))),
            _ => {
                // A pasted URL may carry a password.
                let shown = text.rsplit('@').next().unwrap_or(text);
                Err(
                    Diagnostic::error(Code::Usage, format!("\"{shown}\" is not a hostname"))
                        .help("Give the name alone, with a port if needed: tfe.example.test:8443")
                        .into(),
                )
            }
        }
    }
}

impl TryFrom<String> for Host {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> Option<String> {
        text.parse::<Host>().ok().map(|host| host.0)
    }

    #[test]
    fn names_are_canonical() {
        assert_eq!(
            canonical("TFE.Example.test:443").unwrap(),
            "tfe.example.test"
        );
        assert_eq!(
            canonical("bücher.test:08443").unwrap(),
            "xn--bcher-kva.test:8443"
        );
        for bad in [
            "",
            "a..b",
            "https://a.test",
            "a.test:x",
            "a.test:65536",
            "[::1]",
            "a.test/x",
            "user@a.test",
        ] {
            assert_eq!(canonical(bad), None, "{bad}");
        }
    }

    #[test]
    fn token_variables_are_decoded() {
        for (name, host) in [
            ("TF_TOKEN_tfe__eu_example_test", "tfe-eu.example.test"),
            ("TF_TOKEN_APP_TERRAFORM_IO", "app.terraform.io"),
            ("TF_TOKEN_xn____bcher__kva_test", "bücher.test"),
            ("TF_TOKEN_localhost:8443", "localhost:8443"),
        ] {
            let host: Host = host.parse().unwrap();
            assert_eq!(Host::of_token_variable(name).as_ref(), Some(&host));
            assert_eq!(Host::of_token_variable(&host.token_variable()), Some(host));
        }
    }
}
