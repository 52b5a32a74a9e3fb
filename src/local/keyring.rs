//! Tokens in the OS keyring.

use keyring::Entry;
use secrecy::{ExposeSecret, SecretString};

use crate::limits::KEYRING_WAIT;
use crate::model::Host;
use crate::{Code, Diagnostic, Result};

const SERVICE: &str = "tfvarsync";

pub(crate) async fn get(host: &Host) -> Result<Option<SecretString>> {
    with_entry(host, |entry| entry.get_password().map(SecretString::from)).await
}

pub(crate) async fn set(host: &Host, token: SecretString) -> Result<()> {
    with_entry(host, move |entry| entry.set_password(token.expose_secret())).await.map(drop)
}

/// Whether there was a token to remove.
pub(crate) async fn delete(host: &Host) -> Result<bool> {
    with_entry(host, Entry::delete_credential).await.map(|deleted| deleted.is_some())
}

/// `None` means that there is no entry. A frozen service blocks its caller for good, so the call
/// gets a detached thread, which neither the runtime nor the process waits for.
async fn with_entry<T: Send + 'static>(
    host: &Host,
    call: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<Option<T>> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let user = host.to_string();
    std::thread::spawn(move || sender.send(Entry::new(SERVICE, &user).and_then(|entry| call(&entry))));
    let cause = match tokio::time::timeout(KEYRING_WAIT, receiver).await {
        Ok(Ok(Ok(value))) => return Ok(Some(value)),
        Ok(Ok(Err(keyring::Error::NoEntry))) => return Ok(None),
        Ok(Ok(Err(keyring::Error::NoDefaultStore))) => "No keyring service is running.".to_owned(),
        Ok(Ok(Err(keyring::Error::NoStorageAccess(_)))) => "It is locked.".to_owned(),
        Ok(Ok(Err(error))) => format!("{error}."),
        _ => format!("It did not answer within {} seconds.", KEYRING_WAIT.as_secs()),
    };
    Err(Diagnostic::error(Code::Keyring, "The OS keyring is unavailable")
        .detail(cause)
        .help(format!(
            "Start or unlock it, or put the token in {}. It is never stored in plain text.",
            host.token_variable()
        ))
        .into())
}
