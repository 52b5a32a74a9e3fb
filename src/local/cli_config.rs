//! Terraform's CLI configuration: credentials, `host` blocks and the credentials helper.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::platform::{Os, go_platform};
use super::{Environment, Found, Tool, files};
use crate::Result;
use crate::format::Source;
use crate::format::body::{Body, Syntax};
use crate::limits::FILE_BYTES;
use crate::model::Host;

#[derive(Default)]
pub(crate) struct CliConfig {
    /// An entry without a token still keeps the helper from being asked.
    pub credentials: BTreeMap<Host, Found<Option<SecretString>>>,
    /// Service IDs and their URLs, for hosts that skip discovery.
    pub services: BTreeMap<Host, BTreeMap<String, String>>,
    helper: Option<(String, Vec<String>)>,
    plugin_roots: Vec<PathBuf>,
}

impl CliConfig {
    pub fn load(environment: &Environment, tool: Tool) -> Result<Self> {
        let paths = Os::CURRENT.config_paths(environment, tool, Path::exists);
        let mut sources = Vec::new();
        // A named file switches off the directory too, and with it `credentials.tfrc.json`.
        if let Some(named) = environment
            .get("TF_CLI_CONFIG_FILE")
            .or(environment.get("TERRAFORM_CONFIG"))
        {
            sources.push(PathBuf::from(named));
        } else {
            let listing = paths
                .directory
                .as_deref()
                .map(files::list)
                .transpose()?
                .unwrap_or_default();
            let extra = listing
                .into_iter()
                .filter(|(name, _)| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"));
            sources.extend(paths.file.into_iter().chain(extra.map(|(_, path)| path)));
        }
        let mut config = Self {
            plugin_roots: paths.plugin_roots,
            ..Self::default()
        };
        for path in sources {
            if let Some(source) = files::read_if_present(&path, FILE_BYTES)? {
                config.merge(&source)?;
            }
        }
        Ok(config)
    }

    /// A later file replaces an earlier one's entry for the same host.
    fn merge(&mut self, source: &Source) -> Result<()> {
        let syntax = if source.text.trim_start().starts_with('{') {
            Syntax::Json
        } else {
            Syntax::Hcl1
        };
        let mut file = Body::parse(source, syntax);
        for block in file.blocks("credentials", 1) {
            let mut body = block.body();
            let token = body.string("token").map(SecretString::from);
            self.credentials
                .extend(block.labels[0].parse().ok().map(|host| {
                    (
                        host,
                        Found {
                            value: token,
                            source: source.name.clone(),
                        },
                    )
                }));
            file.faults.append(&mut body.faults);
        }
        for block in file.blocks("host", 1) {
            let entries = block
                .body()
                .blocks("services", 0)
                .into_iter()
                .flat_map(|services| services.body().items);
            let urls = entries.filter_map(|entry| {
                Some((entry.name.clone(), entry.value().ok()?.as_str()?.to_owned()))
            });
            self.services.extend(
                block.labels[0]
                    .parse()
                    .ok()
                    .map(|host| (host, urls.collect())),
            );
        }
        for block in file.blocks("credentials_helper", 1) {
            let mut body = block.body();
            self.helper = Some((
                block.labels[0].clone(),
                body.strings("args").unwrap_or_default(),
            ));
            file.faults.append(&mut body.faults);
        }
        source.refuse(&file.faults)
    }

    /// The newest installed version of the configured helper, and its arguments.
    pub fn helper(&self) -> Option<(PathBuf, &[String])> {
        let (name, arguments) = self.helper.as_ref()?;
        let directories = self
            .plugin_roots
            .iter()
            .flat_map(|root| [root.clone(), root.join(go_platform())]);
        let programs =
            directories.flat_map(|directory| files::list(&directory).unwrap_or_default());
        let (_, newest) = programs
            .filter_map(|(file, path)| Some((helper_version(&file, name)?, path)))
            .max()?;
        Some((newest, arguments))
    }
}

/// The version in `terraform-credentials-NAME[_vVERSION][.exe]`, if `file` is that.
fn helper_version(file: &str, name: &str) -> Option<Vec<u64>> {
    let suffix = file
        .strip_suffix(".exe")
        .unwrap_or(file)
        .strip_prefix("terraform-credentials-")?
        .strip_prefix(name)?;
    let version = if suffix.is_empty() {
        ""
    } else {
        suffix.strip_prefix("_v")?
    };
    Some(
        version
            .split(['.', '_', '-'])
            .map_while(|part| part.parse().ok())
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helper_versions_compare_as_numbers() {
        let version = |file| helper_version(file, "vault");
        assert!(
            version("terraform-credentials-vault_v1.10.0.exe")
                > version("terraform-credentials-vault_v1.9.0")
        );
        assert!(
            version("terraform-credentials-vault_v0.1.0") > version("terraform-credentials-vault")
        );
        assert_eq!(version("terraform-credentials-vaults"), None);
    }
}
