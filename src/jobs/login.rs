//! Keeping a token in the keyring.

use secrecy::{ExposeSecret, SecretString};

use super::Session;
use crate::local::credentials::KEYRING;
use crate::model::Host;
use crate::{Code, Diagnostic, Result};

impl Session {
    /// Verifies `token`, stores it in the OS keyring, and returns whose it is.
    pub async fn login(&self, host: &Host, token: &str) -> Result<String> {
        let token = SecretString::from(token.trim());
        let client = self.connect(host, token.expose_secret(), "your input")?;
        let account = client.account().await;
        client.require_variables()?;
        let account = account?;
        self.keyring().set(host, token).await?;
        self.mention_other_source(host, "wins over the keyring").await;
        Ok(account)
    }

    /// Removes the host's token from the OS keyring, and returns whether there was one.
    pub async fn logout(&self, host: &Host) -> Result<bool> {
        let was_stored = self.keyring().delete(host).await?;
        self.mention_other_source(host, "is still in use").await;
        Ok(was_stored)
    }

    async fn mention_other_source(&self, host: &Host, consequence: &str) {
        let source = self
            .find_credential(host)
            .await
            .ok()
            .map(|credential| credential.token.source)
            .filter(|source| source != KEYRING);
        self.observer().report(
            source
                .map(|source| Diagnostic::warning(Code::Overridden, format!("The token from {source} {consequence}"))),
        );
    }
}
