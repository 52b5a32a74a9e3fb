//! Keeping a token in the keyring.

use secrecy::{ExposeSecret, SecretString};

use super::Session;
use crate::local::credentials::KEYRING;
use crate::model::Host;
use crate::{Code, Diagnostic, Result};

pub(super) async fn login(session: &Session, host: &Host, token: &str) -> Result<String> {
    let token = SecretString::from(token.trim());
    let client = session
        .servers
        .connect(host, token.expose_secret(), "your input")?;
    let account = client.account().await;
    client.require_variables()?;
    let account = account?;
    session.servers.keyring().set(host, token).await?;
    mention_other_source(session, host, "wins over the keyring").await;
    Ok(account)
}

pub(super) async fn logout(session: &Session, host: &Host) -> Result<bool> {
    let was_stored = session.servers.keyring().delete(host).await?;
    mention_other_source(session, host, "is still in use").await;
    Ok(was_stored)
}

async fn mention_other_source(session: &Session, host: &Host, consequence: &str) {
    let source = session
        .servers
        .find_credential(host)
        .await
        .ok()
        .map(|credential| credential.token.source)
        .filter(|source| source != KEYRING);
    session.observer().report(source.map(|source| {
        Diagnostic::warning(
            Code::Overridden,
            format!("The token from {source} {consequence}"),
        )
    }));
}
