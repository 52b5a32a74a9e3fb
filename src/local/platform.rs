//! What differs between Unix and Windows, as functions of either so that both can be tested.

use std::path::{Path, PathBuf};

use super::{Environment, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Os {
    Unix,
    Windows,
}

/// Where a tool looks for its CLI configuration and credentials helpers.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct ConfigPaths {
    pub file: Option<PathBuf>,
    pub directory: Option<PathBuf>,
    pub plugin_roots: Vec<PathBuf>,
}

impl Os {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Unix
    };

    pub fn same_env_name(self, left: &str, right: &str) -> bool {
        left == right || self == Self::Windows && left.eq_ignore_ascii_case(right)
    }

    /// Bytes of `NAME=value` past which starting a program fails.
    pub fn longest_env_entry(self) -> usize {
        if self == Self::Windows {
            32_767
        } else {
            131_071
        }
    }

    pub(super) fn config_paths(
        self,
        environment: &Environment,
        tool: Tool,
        exists: impl Fn(&Path) -> bool,
    ) -> ConfigPaths {
        let variable = |name| environment.get(name).map(PathBuf::from);
        let (base, [own, tofu, directory]) = match self {
            Self::Unix => (
                variable("HOME"),
                [".terraformrc", ".tofurc", ".terraform.d"],
            ),
            Self::Windows => (
                variable("APPDATA"),
                ["terraform.rc", "tofu.rc", "terraform.d"],
            ),
        };
        let in_base = |name| base.as_ref().map(|base| base.join(name));
        let is_tofu = tool == Tool::OpenTofu;
        let xdg = |name| {
            variable(name)
                .filter(|_| is_tofu && self == Self::Unix)
                .map(|base| base.join("opentofu"))
        };
        let first = |candidates: Vec<Option<PathBuf>>| {
            candidates.into_iter().flatten().find(|path| exists(path))
        };
        ConfigPaths {
            file: first(vec![
                in_base(tofu).filter(|_| is_tofu),
                in_base(own),
                xdg("XDG_CONFIG_HOME").map(|base| base.join("tofurc")),
            ]),
            directory: first(vec![in_base(directory), xdg("XDG_CONFIG_HOME")]),
            plugin_roots: [in_base(directory), xdg("XDG_DATA_HOME")]
                .into_iter()
                .flatten()
                .map(|base| base.join("plugins"))
                .collect(),
        }
    }
}

/// This platform as Go names it, such as `darwin_arm64`.
pub(super) fn go_platform() -> String {
    let go_name = |name| match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!(
        "{}_{}",
        go_name(std::env::consts::OS),
        go_name(std::env::consts::ARCH)
    )
}

pub(super) const PRIVATE_PREFIX: &str = "tfvarsync-";

/// A temporary directory that only its owner can enter.
pub(crate) fn private_directory() -> std::io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(PRIVATE_PREFIX).tempdir()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(os: Os, tool: Tool, present: &[&str]) -> (Option<PathBuf>, Option<PathBuf>) {
        let environment = Environment::new(
            "",
            [
                ("HOME", "home"),
                ("APPDATA", "roaming"),
                ("XDG_CONFIG_HOME", "xdg"),
            ],
        );
        let paths = os.config_paths(&environment, tool, |path| {
            present.iter().any(|name| path == Path::new(name))
        });
        (paths.file, paths.directory)
    }

    #[test]
    fn windows_keeps_configuration_in_appdata() {
        let present = [
            "home/.terraformrc",
            "roaming/terraform.rc",
            "roaming/tofu.rc",
            "roaming/terraform.d",
        ];
        assert_eq!(
            paths(Os::Windows, Tool::Terraform, &present),
            (Some(present[1].into()), Some(present[3].into()))
        );
        assert_eq!(
            paths(Os::Windows, Tool::OpenTofu, &present).0,
            Some(present[2].into())
        );
    }

    #[test]
    fn only_opentofu_falls_back_to_xdg() {
        let present = ["xdg/opentofu/tofurc", "xdg/opentofu", "home/.terraformrc"];
        assert_eq!(
            paths(Os::Unix, Tool::OpenTofu, &present[..2]),
            (Some(present[0].into()), Some(present[1].into()))
        );
        assert_eq!(
            paths(Os::Unix, Tool::OpenTofu, &present).0,
            Some(present[2].into())
        );
        assert_eq!(
            paths(Os::Unix, Tool::Terraform, &present[..2]),
            (None, None)
        );
    }

    #[test]
    fn only_windows_ignores_case_in_env_names() {
        assert!(
            Os::Windows.same_env_name("Path", "PATH") && !Os::Unix.same_env_name("Path", "PATH")
        );
    }
}
