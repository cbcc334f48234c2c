//! The connections that all clients share, with cdk's proxy and certificate settings.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::result::ConnectorError;
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use super::settings::Config;

pub fn client(settings: &Config) -> SharedHttpClient {
    let extra = settings.variable(&["NODE_EXTRA_CA_CERTS"]);
    shared(Routes {
        http: Route::new(settings, "http"),
        https: Route::new(settings, "https"),
        ca_bundle: settings.ca_bundle(),
        extra_roots: extra.map(|path| settings.environment.directory.join(path)),
    })
}

/// For a container's or an instance's own credentials, which never come through a proxy.
pub fn direct_client() -> SharedHttpClient {
    shared(Routes::default())
}

fn shared(routes: Routes) -> SharedHttpClient {
    let connector = SharedHttpConnector::new(ByScheme(Arc::new(routes)));
    http_client_fn(move |_, _| connector.clone())
}

#[derive(Default)]
struct Routes {
    http: Route,
    https: Route,
    /// Takes the place of the system's roots.
    ca_bundle: Option<PathBuf>,
    /// Adds to the system's roots.
    extra_roots: Option<PathBuf>,
}

/// Set up on first use, so that certificates are loaded once at most, and never for plain HTTP.
#[derive(Default)]
struct Route {
    proxy: Option<String>,
    no_proxy: Option<String>,
    connector: OnceLock<Result<Connector, String>>,
}

impl Route {
    fn new(settings: &Config, scheme: &str) -> Self {
        if let Some(proxy) = &settings.options.proxy {
            return Self { proxy: Some(proxy.clone()), ..Self::default() };
        }
        let first = |names: &[&str]| {
            names.iter().find_map(|name| settings.variable(&[name, &name.to_uppercase()]))
        };
        let own = format!("{scheme}_proxy");
        let proxy = first(&[&format!("npm_config_{own}"), &own, "npm_config_proxy", "all_proxy"]);
        let with_scheme = |proxy: &str| match proxy.contains("://") {
            true => proxy.to_owned(),
            false => format!("{scheme}://{proxy}"),
        };
        let no_proxy = first(&["npm_config_no_proxy", "no_proxy"]);
        Self {
            proxy: proxy.filter(|_| no_proxy != Some("*")).map(with_scheme),
            no_proxy: no_proxy.map(|hosts| hosts.replace("*.", ".").replace(' ', ",")),
            ..Self::default()
        }
    }

    fn proxy_config(&self) -> Result<ProxyConfig, String> {
        let Some(proxy) = &self.proxy else { return Ok(ProxyConfig::disabled()) };
        // The address is not repeated: it may hold a password.
        let config = (proxy.starts_with("http://") || proxy.starts_with("https://"))
            .then(|| ProxyConfig::all(proxy.as_str()).ok())
            .flatten()
            .ok_or("the proxy address must be an http:// or https:// URL")?;
        Ok(match &self.no_proxy {
            Some(hosts) => config.no_proxy(hosts),
            None => config,
        })
    }
}

impl Routes {
    fn connect(&self, route: &Route, secure: bool) -> Result<Connector, String> {
        let builder =
            Connector::builder().proxy_config(route.proxy_config()?).enable_tcp_nodelay(true);
        if !secure && !route.proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:")) {
            return Ok(builder.build_http());
        }
        let trusted = match (&self.ca_bundle, &self.extra_roots) {
            (Some(bundle), _) => TrustStore::empty().with_pem_certificate(certificates(bundle)?),
            // Node carries on without extra roots that it cannot read.
            (None, Some(extra)) => {
                TrustStore::default().with_pem_certificate(certificates(extra).unwrap_or_default())
            }
            (None, None) => TrustStore::default(),
        };
        let context = TlsContext::builder().with_trust_store(trusted).build();
        let builder = builder.tls_provider(Provider::Rustls(CryptoMode::AwsLc));
        Ok(builder.tls_context(context.map_err(|cause| cause.to_string())?).build())
    }
}

/// The usable certificates of a PEM file. The SDK panics on any other.
fn certificates(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path)
        .map_err(|cause| format!("cannot read the CA bundle {}: {cause}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    let usable: String = CertificateDer::pem_slice_iter(text.as_bytes())
        .flatten()
        .filter(|certificate| webpki::anchor_from_trusted_cert(certificate).is_ok())
        .map(|certificate| BASE64_STANDARD.encode(certificate))
        .map(|body| format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"))
        .collect();
    if usable.is_empty() {
        return Err(format!("the CA bundle {} holds no PEM certificate", path.display()));
    }
    Ok(usable)
}

struct ByScheme(Arc<Routes>);

impl std::fmt::Debug for ByScheme {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ByScheme").finish_non_exhaustive()
    }
}

impl HttpConnector for ByScheme {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let secure = request.uri().starts_with("https:");
        let route = if secure { &self.0.https } else { &self.0.http };
        match route.connector.get_or_init(|| self.0.connect(route, secure)) {
            Ok(connector) => connector.call(request),
            Err(reason) => {
                HttpConnectorFuture::ready(Err(ConnectorError::user(reason.clone().into())))
            }
        }
    }
}
