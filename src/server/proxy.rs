//! Proxy variables, with the meaning that they have for Terraform and other Go programs.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;
use reqwest::Url;

/// `ALL_PROXY` and the system's own settings do not count.
pub(super) struct Proxies {
    https: Option<Url>,
    http: Option<Url>,
    exceptions: Vec<Exception>,
}

/// An entry of `NO_PROXY`. Without a port, it holds for any.
enum Exception {
    Everything,
    Network(IpNet),
    Address(IpAddr, Option<u16>),
    /// A domain and its subdomains.
    Domain(String, Option<u16>),
    /// The subdomains alone, written `.example.test` or `*.example.test`.
    Subdomains(String, Option<u16>),
}

impl Proxies {
    /// `variable` looks a name up in the environment.
    pub fn new(variable: impl Fn(&str) -> Option<String>) -> Self {
        let either_case = |name: &str| {
            [name.to_owned(), name.to_lowercase()]
                .iter()
                .filter_map(|name| variable(name))
                .find(|text| !text.is_empty())
        };
        Self {
            https: either_case("HTTPS_PROXY").and_then(|text| proxy_url(&text)),
            http: either_case("HTTP_PROXY").and_then(|text| proxy_url(&text)),
            exceptions: either_case("NO_PROXY")
                .unwrap_or_default()
                .split(',')
                .filter_map(Exception::parse)
                .collect(),
        }
    }

    /// `None` for a direct connection.
    pub fn for_url(&self, url: &Url) -> Option<Url> {
        let proxy = if url.scheme() == "https" {
            self.https.as_ref()
        } else {
            self.http.as_ref()
        }?;
        let (host, port) = (
            url.host_str()?.trim_matches(['[', ']']),
            url.port_or_known_default()?,
        );
        let address = host.parse::<IpAddr>().ok();
        let is_loopback = host == "localhost"
            || address.is_some_and(|address| address.to_canonical().is_loopback());
        if is_loopback
            || self
                .exceptions
                .iter()
                .any(|exception| exception.matches(host, address, port))
        {
            return None;
        }
        Some(proxy.clone())
    }
}

fn proxy_url(text: &str) -> Option<Url> {
    let with_scheme = match text.split_once("://") {
        // Go leaves the lookup of names to the proxy under both schemes.
        Some(("socks5", rest)) => format!("socks5h://{rest}"),
        Some(_) => text.to_owned(),
        None => format!("http://{text}"),
    };
    Url::parse(&with_scheme).ok()
}

impl Exception {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim().to_lowercase();
        if entry == "*" {
            return Some(Self::Everything);
        } else if let Ok(network) = entry.parse() {
            return Some(Self::Network(network));
        } else if let Ok(address) = entry.parse() {
            return Some(Self::Address(address, None));
        } else if let Ok(socket) = entry.parse::<SocketAddr>() {
            return Some(Self::Address(socket.ip(), Some(socket.port())));
        }
        let (name, port) = match entry.split_once(':') {
            Some((name, port)) => (name, Some(port.parse().ok()?)),
            None => (entry.as_str(), None),
        };
        let ascii = |name: &str| {
            idna::domain_to_ascii(name)
                .ok()
                .filter(|name| !name.is_empty())
        };
        match name.strip_prefix("*.").or(name.strip_prefix('.')) {
            Some(parent) => Some(Self::Subdomains(ascii(parent)?, port)),
            None => Some(Self::Domain(ascii(name)?, port)),
        }
    }

    fn matches(&self, host: &str, address: Option<IpAddr>, port: u16) -> bool {
        let has_port = |wanted: &Option<u16>| wanted.is_none_or(|wanted| wanted == port);
        let is_below = |domain: &str| {
            host.strip_suffix(domain)
                .is_some_and(|rest| rest.ends_with('.'))
        };
        match (self, address) {
            (Self::Everything, _) => true,
            (Self::Network(network), Some(address)) => network.contains(&address),
            (Self::Address(wanted, port), Some(address)) => *wanted == address && has_port(port),
            (Self::Domain(domain, port), None) => {
                (host == domain || is_below(domain)) && has_port(port)
            }
            (Self::Subdomains(domain, port), None) => is_below(domain) && has_port(port),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(variables: &[(&str, &str)], url: &str) -> Option<String> {
        let variable = |name: &str| {
            variables
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, text)| text.to_string())
        };
        Proxies::new(variable)
            .for_url(&url.parse().unwrap())
            .map(|proxy| proxy.to_string())
    }

    #[test]
    fn only_the_scheme_s_own_variable_counts() {
        let url = "https://tfe.example.test/";
        assert_eq!(
            chosen(
                &[("ALL_PROXY", "http://all"), ("HTTP_PROXY", "http://plain")],
                url
            ),
            None
        );
        assert_eq!(
            chosen(
                &[("https_proxy", "lower:3128"), ("HTTPS_PROXY", "upper:3128")],
                url
            )
            .unwrap(),
            "http://upper:3128/"
        );
        assert_eq!(
            chosen(&[("https_proxy", "lower:3128"), ("HTTPS_PROXY", "")], url).unwrap(),
            "http://lower:3128/"
        );
        assert_eq!(
            chosen(&[("HTTPS_PROXY", "socks5://u:p@relay:1080")], url).unwrap(),
            "socks5h://u:p@relay:1080"
        );
    }

    /// The verdicts are those of Go 1.26's `http.ProxyFromEnvironment`.
    #[test]
    fn exceptions_are_go_s() {
        for (no_proxy, host, is_direct) in [
            ("", "localhost:8443", true),
            ("", "127.0.0.2", true),
            ("", "[::1]", true),
            ("", "tfe.localhost", false),
            ("a.test, *", "tfe.corp.test", true),
            ("corp.test", "corp.test", true),
            ("CORP.test", "tfe.corp.test", true),
            ("corp.test", "acorp.test", false),
            (".corp.test", "corp.test", false),
            ("*.corp.test", "corp.test", false),
            ("*.corp.test", "a.b.corp.test", true),
            ("*corp.test", "a.corp.test", false),
            ("tfe.corp.test:443", "tfe.corp.test", true),
            ("tfe.corp.test:443", "tfe.corp.test:8443", false),
            ("*.corp.test:8443", "tfe.corp.test:8443", true),
            ("bücher.test", "xn--bcher-kva.test", true),
            ("192.0.2.0/24", "192.0.2.7", true),
            ("192.0.2.0/30", "192.0.2.7", false),
            ("192.0.2.7:8443", "192.0.2.7:8443", true),
            ("192.0.2.7:8443", "192.0.2.7", false),
            ("2.7", "192.0.2.7", false),
            ("[2001:db8::1]:443", "[2001:db8::1]", true),
            (",:443,", "corp.test", false),
        ] {
            let proxy = chosen(
                &[("HTTPS_PROXY", "proxy:3128"), ("no_proxy", no_proxy)],
                &format!("https://{host}/"),
            );
            assert_eq!(proxy.is_none(), is_direct, "{no_proxy} {host}");
        }
    }
}
