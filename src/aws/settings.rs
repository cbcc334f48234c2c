//! What the options, the variables and the shared AWS files say, in cdk's order of precedence.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::PathBuf;

use aws_config::profile::{Profile, ProfileSet};
use aws_runtime::env_config::EnvConfigValue;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};

use super::Options;
use super::failure::causes;
use crate::error::{Error, Result};
use crate::sys::environment::Environment;

pub struct Config {
    pub environment: Environment,
    pub options: Options,
    pub profiles: ProfileSet,
    /// The variables that are not empty, in the form that the SDK reads.
    variables: Env,
}

impl Config {
    pub fn load(environment: &Environment, mut options: Options) -> Result<Self> {
        for text in [&mut options.profile, &mut options.region, &mut options.proxy] {
            text.take_if(|text| text.is_empty());
        }
        let set = environment.variables.clone().into_iter().filter(|(_, value)| !value.is_empty());
        let variables = Env::from(set.collect::<HashMap<_, _>>());
        let profiles = read_profiles(environment, &variables)?;
        Ok(Self { environment: environment.clone(), options, profiles, variables })
    }

    /// The first of these variables that is set.
    pub fn variable(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.environment.get(name))
    }

    /// The profile that somebody chose, if any.
    pub fn named_profile(&self) -> Option<&str> {
        let from_variables = self.variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]);
        self.options.profile.as_deref().or(from_variables)
    }

    fn profile(&self) -> Option<&Profile> {
        self.profiles.get_profile(self.named_profile().unwrap_or("default"))
    }

    pub fn region(&self) -> Option<&str> {
        let names = ["AWS_REGION", "AMAZON_REGION", "AWS_DEFAULT_REGION", "AMAZON_DEFAULT_REGION"];
        (self.options.region.as_deref())
            .or_else(|| self.variable(&names))
            .or_else(|| self.profile()?.get("region"))
            .or_else(|| self.profiles.get_profile("default")?.get("region"))
    }

    /// Like cdk, passes over a bundle that is not there.
    pub fn ca_bundle(&self) -> Option<PathBuf> {
        let configured = (self.variable(&["aws_ca_bundle", "AWS_CA_BUNDLE"]))
            .or_else(|| self.profile()?.get("ca_bundle"))
            .or_else(|| self.variable(&["REQUESTS_CA_BUNDLE"]));
        let path = self.options.ca_bundle.clone().or(configured.map(PathBuf::from))?;
        Some(self.environment.directory.join(path)).filter(|path| path.is_file())
    }

    /// A setting of cdk's SDK clients, which follow `AWS_PROFILE` but never see `--profile`.
    pub fn client_setting(&self, key: &str, service: Option<&str>) -> Option<String> {
        let variable = format!("AWS_{}", key.to_uppercase());
        let mut setting = EnvConfigValue::new().env(&variable).profile(key);
        if let Some(service) = service {
            setting = setting.service_id(service);
        }
        setting.load(&self.variables, Some(&self.profiles)).map(|(value, _)| value.into_owned())
    }

    pub fn client_flag(&self, key: &str) -> bool {
        self.client_setting(key, None).is_some_and(|value| value == "true")
    }

    /// With no service, the endpoint that is set for all of them.
    pub fn endpoint(&self, service: Option<&str>) -> Option<String> {
        let ignored = self.client_flag("ignore_configured_endpoint_urls");
        self.client_setting("endpoint_url", service).filter(|_| !ignored)
    }

    pub fn s3_path_style(&self) -> bool {
        self.variable(&["CDK_S3_FORCE_PATH_STYLE"]).is_some()
            || self.variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]).is_some_and(is_loopback)
    }

    /// Whether instance metadata is switched on or off, if the variable says.
    pub fn instance_metadata(&self) -> Option<bool> {
        let disabled = self.environment.variables.get("AWS_EC2_METADATA_DISABLED")?;
        Some(matches!(disabled.as_str(), "" | "false"))
    }
}

/// Whether this looks like EC2, by cdk's test. Other machines need not wait for instance metadata.
pub fn is_ec2_instance() -> bool {
    let starts = |path: &str, prefix: &str| {
        std::fs::read_to_string(path).is_ok_and(|text| text.to_lowercase().starts_with(prefix))
    };
    starts("/sys/devices/virtual/dmi/id/board_asset_tag", "i-")
        || starts("/sys/hypervisor/uuid", "ec2")
}

fn is_loopback(url: &str) -> bool {
    let authority = url.split('/').nth(2).unwrap_or_default();
    let host = match authority.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => authority.split(':').next(),
    };
    host.is_some_and(|host| {
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

fn read_profiles(environment: &Environment, variables: &Env) -> Result<ProfileSet> {
    let mut files = EnvConfigFiles::builder();
    let mut paths = Vec::new();
    for (kind, variable, default) in [
        (EnvConfigFileKind::Config, "AWS_CONFIG_FILE", "~/.aws/config"),
        (EnvConfigFileKind::Credentials, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
    ] {
        let name = environment.get(variable).unwrap_or(default);
        let path = match name.strip_prefix("~/").zip(environment.home.as_ref()) {
            Some((rest, home)) => home.join(rest),
            None => environment.directory.join(name),
        };
        // As for cdk, a file that cannot be read is an empty one.
        let bytes = std::fs::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        files = files.with_contents(kind, text.trim_start_matches('\u{feff}'));
        paths.push(path.display().to_string());
    }
    let (disk, files) = (Fs::real(), files.build());
    // The contents are in memory, so this waits for nothing.
    futures::executor::block_on(aws_config::profile::load(&disk, variables, &files, None)).map_err(
        |cause| {
            let cause = causes(&cause).replace("\n ", "");
            Error::new(format!("cannot read {}: {cause}", paths.join(" or ")))
                .hint("correct that line; each is `[section]` or `key = value`, not indented")
        },
    )
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Settings for a home whose `~/.aws/config` holds `config`.
    pub fn load(config: &str, profile: Option<&str>, variables: &[(&str, &str)]) -> Result<Config> {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        std::fs::write(home.path().join(".aws/config"), config).unwrap();
        let environment = Environment {
            variables: variables.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            directory: home.path().into(),
            home: Some(home.path().into()),
        };
        Config::load(
            &environment,
            Options { profile: profile.map(Into::into), ..Options::default() },
        )
    }

    const REGIONS: &str = "[default]\nregion = one\n[profile dev]\nregion = two\n[profile bare]\n";

    #[test]
    fn the_region_follows_cdks_order() {
        let region = |profile, variables: &[_]| {
            load(REGIONS, profile, variables).unwrap().region().map(str::to_owned).unwrap()
        };
        assert_eq!(region(None, &[]), "one");
        assert_eq!(region(Some("dev"), &[("AWS_REGION", "")]), "two");
        assert_eq!(region(Some("bare"), &[("AWS_PROFILE", "dev")]), "one");
        assert_eq!(region(None, &[("AWS_DEFAULT_PROFILE", "dev")]), "two");
        assert_eq!(region(Some("dev"), &[("AMAZON_DEFAULT_REGION", "three")]), "three");
        assert_eq!(region(None, &[("AWS_DEFAULT_REGION", "x"), ("AMAZON_REGION", "four")]), "four");
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let saved = format!("\u{feff}{}", REGIONS.replace('\n', "\r\n"));
        assert_eq!(load(&saved, None, &[]).unwrap().region(), Some("one"));
    }

    #[test]
    fn a_broken_file_is_named_by_line_and_not_quoted() {
        let error = load("[default]\naws_secret_access_key hunter2\n", None, &[]).err().unwrap();
        assert!(
            error.message.contains(".aws/config") && error.message.contains("line 2"),
            "{error}"
        );
        assert!(!error.message.contains("hunter2"), "{error}");
    }

    #[test]
    fn a_services_own_endpoint_wins_and_both_can_be_ignored() {
        let mut variables =
            vec![("AWS_ENDPOINT_URL", "http://all"), ("AWS_ENDPOINT_URL_S3", "http://s3")];
        let settings = load("", None, &variables).unwrap();
        assert_eq!(settings.endpoint(Some("S3")).unwrap(), "http://s3");
        assert_eq!(settings.endpoint(Some("STS")).unwrap(), "http://all");
        variables.push(("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true"));
        assert_eq!(load("", None, &variables).unwrap().endpoint(Some("S3")), None);
    }

    #[test]
    fn loopback_endpoints_get_path_style() {
        for url in ["http://LocalHost:4566", "http://127.0.0.9/x", "https://[::1]:1"] {
            assert!(is_loopback(url), "{url}");
        }
        for url in ["https://s3.example.com", "http://localhost.example.com", "localhost"] {
            assert!(!is_loopback(url), "{url}");
        }
    }
}
