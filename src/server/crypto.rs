//! The cryptography behind TLS.
//!
//! AWS-LC does most of it. Its random generator, though, gathers CPU jitter for 25 ms when it is first used, and only a
//! variable at build time turns that off. So ring, which asks the operating system, does all that needs randomness.

use ring::agreement::{self, Algorithm, EphemeralPrivateKey, PublicKey, UnparsedPublicKey};
use ring::rand::{SecureRandom as _, SystemRandom};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, GetRandomFailed, SecureRandom, SharedSecret,
    SupportedKxGroup,
};
use rustls::{Error, NamedGroup, PeerMisbehaved};

// The `ring` feature of rustls has the same. With it, though, a program that uses this library and rustls's default
// provider would panic, since there would be two.
static GROUPS: [Group; 3] = [
    Group(NamedGroup::X25519, &agreement::X25519),
    Group(NamedGroup::secp256r1, &agreement::ECDH_P256),
    Group(NamedGroup::secp384r1, &agreement::ECDH_P384),
];

pub(super) fn provider() -> CryptoProvider {
    let mut kx_groups: Vec<&dyn SupportedKxGroup> = Vec::new();
    for group in &GROUPS {
        kx_groups.push(group);
    }
    // No post-quantum group is offered: only AWS-LC has one, and rustls would start it in every handshake.
    CryptoProvider {
        kx_groups,
        secure_random: &Random,
        ..rustls::crypto::aws_lc_rs::default_provider()
    }
}

#[derive(Debug)]
struct Random;

impl SecureRandom for Random {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), GetRandomFailed> {
        SystemRandom::new().fill(bytes).map_err(|_| GetRandomFailed)
    }
}

#[derive(Clone, Copy, Debug)]
struct Group(NamedGroup, &'static Algorithm);

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let private = EphemeralPrivateKey::generate(self.1, &SystemRandom::new())
            .map_err(|_| GetRandomFailed)?;
        let public = private.compute_public_key().map_err(|_| GetRandomFailed)?;
        Ok(Box::new(Exchange {
            group: *self,
            private,
            public,
        }))
    }

    fn name(&self) -> NamedGroup {
        self.0
    }
}

struct Exchange {
    group: Group,
    private: EphemeralPrivateKey,
    public: PublicKey,
}

impl ActiveKeyExchange for Exchange {
    /// ring checks that the peer's key is a valid point.
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        let peer = UnparsedPublicKey::new(self.group.1, peer);
        agreement::agree_ephemeral(self.private, &peer, |secret| SharedSecret::from(secret))
            .map_err(|_| PeerMisbehaved::InvalidKeyShare.into())
    }

    fn pub_key(&self) -> &[u8] {
        self.public.as_ref()
    }

    fn group(&self) -> NamedGroup {
        self.group.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_agrees_with_aws_lc_and_refuses_a_bad_key() {
        let others = rustls::crypto::aws_lc_rs::ALL_KX_GROUPS;
        for group in &GROUPS {
            let other = others
                .iter()
                .find(|other| other.name() == group.name())
                .unwrap();
            let (ours, theirs) = (group.start().unwrap(), other.start().unwrap());
            let (our_key, their_key) = (ours.pub_key().to_vec(), theirs.pub_key().to_vec());
            assert_eq!(
                ours.complete(&their_key).unwrap().secret_bytes(),
                theirs.complete(&our_key).unwrap().secret_bytes()
            );
            assert!(
                group
                    .start()
                    .unwrap()
                    .complete(&vec![0; our_key.len()])
                    .is_err()
            );
        }
    }
}
