//! Which of a workspace's env variables may reach a local process.
//!
//! Being able to edit a workspace must not mean running code on a colleague's machine, or
//! sending their credentials elsewhere.

use super::{glob_matches, tf_var};

/// Where a variable is to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Child,
    /// A file that a person may source.
    File,
}

const SERVERS: &str = "AWS_*ENDPOINT* AZURE_AUTHORITY_HOST ARM_ENDPOINT ARM_METADATA_* CLOUDSDK_API_ENDPOINT* \
    GOOGLE_*_ENDPOINT KUBECONFIG KUBE_HOST KUBE_CONFIG_PATH* DOCKER_HOST DOCKER_CONTEXT HELM_KUBEAPISERVER \
    HELM_KUBECONTEXT VAULT_ADDR VAULT_AGENT_ADDR CONSUL_HTTP_ADDR NOMAD_ADDR GITHUB_BASE_URL GITLAB_BASE_URL \
    TFE_ADDRESS TFE_HOSTNAME";

/// What bash, dash or zsh gives a meaning to. Case counts: `status` is special, and `STATUS` is not.
const SHELL_NAMES: &str = "_ ARGC ARGV0 BAUD CHILD_MAX COLUMNS COMPREPLY COMP_* COPROC CORRECT_IGNORE* CPUTYPE DIRSTACK* \
    EGID EMACS EPOCH* ERRNO EUID EXECIGNORE FCEDIT FIGNORE FUNCNAME FUNCNEST GID GLOBSORT GROUPS HISTCHARS HISTCMD \
    HISTCONTROL HISTFILE* HISTIGNORE HISTORY_IGNORE HISTSIZE HISTTIMEFORMAT HOSTFILE HOSTTYPE IGNOREEOF INSIDE_EMACS \
    KEYBOARD_HACK KEYTIMEOUT LINENO LINES LISTMAX LOGCHECK MACHTYPE MAIL MAILCHECK MAILPATH MANPATH MAPFILE MATCH MBEGIN \
    MEND MODULE_PATH NULLCMD OLDPWD OPTARG OPTERR OPTIND OSTYPE PIPESTATUS POSIXLY_CORRECT POSTEDIT PPID PSVAR PWD RANDOM \
    READLINE_* READNULLCMD REPLY REPORTMEMORY REPORTTIME RPROMPT* RPS1 RPS2 SAVEHIST SECONDS SHLVL SPROMPT SRANDOM STTY \
    TIMEFMT TIMEFORMAT TMOUT TMPPREFIX TMPSUFFIX TRY_BLOCK_* TTY TTYIDLE UID WATCH WATCHFMT WORDCHARS ZBEEP ZLE_* ZSH_* \
    aliases argv auto_resume builtins commands dirstack dis_* fignore funcfiletrace funcsourcetrace funcstack functions \
    functions_source functrace galiases histchars history historywords jobdirs jobstates jobtexts keymaps mailpath manpath \
    match mbegin mend module_path modules nameddirs options parameters patchars pipestatus psvar reply reswords saliases \
    signals status userdirs usergroups watch widgets zle_* zsh_* *_functions";

/// Harmless to inherit, but assigning one changes the shell at hand. With USERNAME, zsh changes user.
const SHELL_NAMES_WHEN_ASSIGNED: &str = "HOST HOSTNAME LANG LC_* LOGNAME TERM USERNAME VENDOR";

/// Globs over upper-cased names, by what they steer.
const HELD_BACK: &[(&str, &str)] = &[
    (
        "the loader",
        "LD_* DYLD_* _RLD* LDR_* LIBPATH SHLIB_PATH GCONV_PATH GLIBC_* LOCPATH NLSPATH MALLOC_* OPENSSL_*",
    ),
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
    (
        "proxies and name resolution",
        "*_PROXY *_PROXY_* GOPROXY HOSTALIASES LOCALDOMAIN RES_OPTIONS WGETRC",
    ),
    (
        "trust stores",
        "SSL_CERT_* SSLKEYLOGFILE *CA_BUNDLE *CA_CERTS* *CACERT* *CAPATH *SSL_ROOTS* *SKIP_VERIFY *_INSECURE",
    ),
    ("where a provider connects", SERVERS),
    (
        "where local credentials are read or sent",
        "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_* AWS_DATA_PATH AZURE_CONFIG_DIR AZURE_EXTENSION_* ARM_MSI_ENDPOINT ARM_OIDC_REQUEST_URL CLOUDSDK_CONFIG CLOUDSDK_PYTHON* GOOGLE_EXTERNAL_ACCOUNT_* DOCKER_* HELM_* ANSIBLE_* VAULT_CONFIG_PATH",
    ),
    (
        "Terraform itself",
        "TF_* TERRAFORM_* TOFU_* OPENTOFU_* TFENV_* TOFUENV_* TENV_* ASDF_* MISE_* TERRAGRUNT_* TG_* CHECKPOINT_* OTEL_*",
    ),
];

/// Whether every shell can hold a variable of this name.
pub(crate) fn is_portable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// What `name` would steer, if it is held back. Windows ignores case in names, so this does too.
pub(crate) fn steers(name: &str, purpose: Use) -> Option<&'static str> {
    let upper = name.to_ascii_uppercase();
    if tf_var::key(&upper).is_some() {
        None
    } else if is_among(SHELL_NAMES, name)
        || purpose == Use::File && is_among(SHELL_NAMES_WHEN_ASSIGNED, name)
    {
        Some("shells")
    } else {
        HELD_BACK
            .iter()
            .find(|(_, globs)| is_among(globs, &upper))
            .map(|(what, _)| *what)
    }
}

/// Whether it is held back, and going without it makes a provider read from another server.
pub(crate) fn chooses_server(name: &str) -> bool {
    is_among(SERVERS, &name.to_ascii_uppercase())
}

fn is_among(globs: &str, name: &str) -> bool {
    globs.split(' ').any(|glob| {
        if glob.contains(['*', '?']) {
            glob_matches(glob, name)
        } else {
            glob == name
        }
    })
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
            assert!(steers(name, Use::Child).is_some(), "{name}");
        }
        for name in [
            "AWS_REGION",
            "AWS_SECRET_ACCESS_KEY",
            "ARM_CLIENT_ID",
            "GOOGLE_PROJECT",
            "GITHUB_TOKEN",
            "TFE_TOKEN",
            "STATUS",
            "TF_VAR_http_proxy",
        ] {
            assert_eq!(steers(name, Use::File), None, "{name}");
        }
    }
}
