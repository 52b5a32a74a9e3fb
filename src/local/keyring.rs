//! Tokens in the OS keyring.

use keyring::Entry;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::timeout;

use super::Environment;
use crate::limits::{KEYRING_UNLOCK_WAIT, KEYRING_WAIT};
use crate::model::Host;
use crate::{Code, Diagnostic, Observer, Result};

const SERVICE: &str = "tfvarsync";

pub(crate) struct Keyring<'a> {
    /// Whether a person is there to answer an unlock dialog.
    is_attended: bool,
    observer: &'a Observer,
}

impl<'a> Keyring<'a> {
    pub fn new(environment: &Environment, observer: &'a Observer) -> Self {
        Self {
            is_attended: environment.has_terminal,
            observer,
        }
    }

    pub async fn get(&self, host: &Host) -> Result<Option<SecretString>> {
        self.with_entry(host, |entry| entry.get_password().map(SecretString::from))
            .await
    }

    pub async fn set(&self, host: &Host, token: SecretString) -> Result<()> {
        self.with_entry(host, move |entry| entry.set_password(token.expose_secret()))
            .await
            .map(drop)
    }

    /// Whether there was a token to remove.
    pub async fn delete(&self, host: &Host) -> Result<bool> {
        self.with_entry(host, Entry::delete_credential)
            .await
            .map(|deleted| deleted.is_some())
    }

    /// `None` means that there is no entry. A frozen service blocks its caller for good, so the call
    /// gets a detached thread, which neither the runtime nor the process waits for.
    async fn with_entry<T: Send + 'static>(
        &self,
        host: &Host,
        call: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let (sender, mut receiver) = tokio::sync::oneshot::channel();
        let user = host.to_string();
        std::thread::spawn(move || {
            sender.send(Entry::new(SERVICE, &user).and_then(|entry| call(&entry)))
        });

        let mut waited = KEYRING_WAIT;
        let mut answer = timeout(waited, &mut receiver).await;
        if answer.is_err() && self.is_attended {
            let note = Diagnostic::note(Code::Keyring, "Waiting for the OS keyring");
            self.observer
                .report([note.help("If it shows a dialog, unlock it there.")]);
            answer = timeout(KEYRING_UNLOCK_WAIT - waited, receiver).await;
            waited = KEYRING_UNLOCK_WAIT;
        }
        let cause = match answer {
            Ok(Ok(Ok(value))) => return Ok(Some(value)),
            Ok(Ok(Err(keyring::Error::NoEntry))) => return Ok(None),
            Ok(Ok(Err(keyring::Error::NoDefaultStore))) => {
                "No keyring service is running.".to_owned()
            }
            Ok(Ok(Err(keyring::Error::NoStorageAccess(_)))) => "It is locked.".to_owned(),
            Ok(Ok(Err(error))) => format!("{error}."),
            _ => format!("It did not answer within {} seconds.", waited.as_secs()),
        };
        Err(
            Diagnostic::error(Code::Keyring, "The OS keyring is unavailable")
                .detail(cause)
                .help(format!(
                    "Start or unlock it, or put the token in {}. It is never stored in plain text.",
                    host.token_variable()
                ))
                .into(),
        )
    }
}
