//! The server's certificate, which signs itself.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use crate::world::fresh_id;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Debug)]
pub struct Certificate {
    pub names: Vec<String>,
    pub validity: Range<SystemTime>,
    /// Whether it says `CA:TRUE`, as one from `openssl req -x509` does.
    pub is_authority: bool,
}

impl Default for Certificate {
    /// macOS refuses one that is long-lived.
    fn default() -> Self {
        let now = SystemTime::now();
        Self {
            names: vec!["localhost".into(), "127.0.0.1".into()],
            validity: now - DAY..now + 30 * DAY,
            is_authority: false,
        }
    }
}

impl Certificate {
    /// The certificate and its key, in PEM.
    pub fn self_signed(self) -> Result<(String, String), rcgen::Error> {
        let mut parameters = rcgen::CertificateParams::new(self.names)?;
        (parameters.not_before, parameters.not_after) =
            (self.validity.start.into(), self.validity.end.into());
        // macOS refuses one that names no purpose.
        parameters
            .extended_key_usages
            .push(rcgen::ExtendedKeyUsagePurpose::ServerAuth);
        if self.is_authority {
            parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        }
        // Two servers' certificates are told apart by name.
        parameters
            .distinguished_name
            .push(rcgen::DnType::CommonName, fresh_id("mock"));
        let key = rcgen::KeyPair::generate()?;
        Ok((parameters.self_signed(&key)?.pem(), key.serialize_pem()))
    }
}
