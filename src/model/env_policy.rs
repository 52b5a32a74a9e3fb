//! Which of a workspace's env variables may reach a local process.
//!
//! Being able to edit a workspace must not mean running code on a colleague's machine, or
//! sending their credentials elsewhere.

use super::glob_matches;

/// Globs over upper-cased names, by what they steer.
const HELD_BACK: &[(&str, &str)] = &[
    ("the loader", "LD_* DYLD_* _RLD* LDR_* LIBPATH SHLIB_PATH GCONV_PATH GLIBC_* LOCPATH NLSPATH MALLOC_* OPENSSL_*"),
    (
        "where programs and their settings are found",
        "PATH PATHEXT HOME* XDG_* TMP TEMP TMPDIR APPDATA LOCALAPPDATA USERPROFILE PROGRAMDATA PROGRAMFILES* SYSTEMROOT WINDIR TERMINFO* TERMCAP DBUS_* GNUPGHOME KRB5* *_HOME",
    ),
    (
        "shells",
        "SHELL SHELLOPTS BASH* ENV IFS CDPATH FPATH GLOBIGNORE PS? PROMPT* ZDOTDIR INPUTRC COMSPEC PSMODULEPATH",
    ),
    (
        "which helper programs run",
        "EDITOR VISUAL BROWSER *PAGER LESS* *ASKPASS* SSH_AUTH_SOCK SSH_SK_* RSYNC_RSH MAKEFLAGS MAKEFILES TAR_OPTIONS CC CXX",
    ),
    (
        "interpreters and package managers",
        "PYTHON* PYENV_* PIP_* UV_* PERL* RUBY* GEM_* BUNDLE_* NODE_OPTIONS NODE_PATH NODE_TLS_* NPM_CONFIG_* YARN_* *JAVA_*OPTIONS JAVA_OPTS CLASSPATH LUA_* PHPRC PHP_INI_* DOTNET_* COR_* CORECLR_* GOFLAGS GODEBUG GOROOT GOTOOLCHAIN CARGO_* RUSTC*",
    ),
    ("git", "GIT_* HGRCPATH"),
    ("proxies and name resolution", "*_PROXY *_PROXY_* GOPROXY HOSTALIASES LOCALDOMAIN RES_OPTIONS WGETRC"),
    (
        "trust stores",
        "SSL_CERT_* SSLKEYLOGFILE *CA_BUNDLE *CA_CERTS* *CACERT* *CAPATH *SSL_ROOTS* *SKIP_VERIFY *_INSECURE",
    ),
    (
        "where local credentials are read or sent",
        "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_* AWS_DATA_PATH AWS_*ENDPOINT* AZURE_CONFIG_DIR AZURE_EXTENSION_* AZURE_AUTHORITY_HOST ARM_ENDPOINT ARM_METADATA_* ARM_MSI_ENDPOINT ARM_OIDC_REQUEST_URL CLOUDSDK_CONFIG CLOUDSDK_PYTHON* CLOUDSDK_API_ENDPOINT* GOOGLE_*_ENDPOINT GOOGLE_EXTERNAL_ACCOUNT_* KUBECONFIG KUBE_HOST KUBE_CONFIG_PATH* DOCKER_* HELM_* ANSIBLE_* VAULT_ADDR VAULT_AGENT_ADDR VAULT_CONFIG_PATH CONSUL_HTTP_ADDR NOMAD_ADDR GITHUB_BASE_URL GITLAB_BASE_URL TFE_ADDRESS TFE_HOSTNAME",
    ),
    (
        "Terraform itself",
        "TF_* TERRAFORM_* TOFU_* OPENTOFU_* TFENV_* TOFUENV_* TENV_* ASDF_* MISE_* TERRAGRUNT_* TG_* CHECKPOINT_* OTEL_*",
    ),
];

/// Whether every shell can hold a variable of this name.
pub(crate) fn is_portable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// What `name` would steer, if it is held back. Windows ignores case in names, so this does too.
pub(crate) fn steers(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_uppercase();
    let held = HELD_BACK.iter().find(|(_, globs)| globs.split(' ').any(|glob| glob_matches(glob, &name)));
    held.map(|(what, _)| *what).filter(|_| !name.starts_with("TF_VAR_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_steer_a_machine_are_held_back() {
        for name in [
            "LD_PRELOAD",
            "DYLD_INSERT_LIBRARIES",
            "Path",
            "HOME",
            "BASH_ENV",
            "GIT_SSH_COMMAND",
            "https_proxy",
            "SSL_CERT_FILE",
            "TF_CLI_ARGS_plan",
            "TF_TOKEN_a_test",
            "NODE_OPTIONS",
            "KUBE_PROXY_URL",
            "VAULT_CACERT_BYTES",
            "AWS_ENDPOINT_URL_S3",
        ] {
            assert!(steers(name).is_some(), "{name}");
        }
        for name in [
            "AWS_REGION",
            "AWS_SECRET_ACCESS_KEY",
            "ARM_CLIENT_ID",
            "GOOGLE_PROJECT",
            "GITHUB_TOKEN",
            "TFE_TOKEN",
            "TF_VAR_http_proxy",
        ] {
            assert_eq!(steers(name), None, "{name}");
        }
    }
}
