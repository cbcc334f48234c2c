//! Proxies and certificates.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use cdkx::aws::Options;
use cdkx::error::Result;

use crate::support::in_process::connect_with;
use crate::support::{Project, When, block_on};

/// STS behind TLS, and a proxy that tunnels to it. Prints their ports, and ends with its input.
const SERVERS: &str = r#"
const fs = require('fs');
const identity = '<GetCallerIdentityResponse><GetCallerIdentityResult><Account>7</Account>' +
  '<Arn>arn:aws:iam::7:root</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>';
const tls = { key: fs.readFileSync('key.pem'), cert: fs.readFileSync('ca.pem') };
const sts = require('https').createServer(tls, (_, response) => response.end(identity));
const tunnel = require('http').createServer().on('connect', (request, client) => {
  fs.writeFileSync('tunnelled', request.headers['proxy-authorization']);
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  sts.emit('connection', client);
});
sts.listen(0, '127.0.0.1', () => tunnel.listen(0, '127.0.0.1', () =>
  console.log(`${sts.address().port} ${tunnel.address().port}`)));
process.stdin.on('end', () => process.exit()).resume();
"#;

fn account(p: &Project, options: Options) -> Result<String> {
    block_on(connect_with(p, options).identity()).map(|identity| identity.account)
}

fn through(proxy: &str) -> Options {
    Options { proxy: Some(proxy.into()), ..Options::default() }
}

#[test]
fn the_proxy_option_beats_the_variables_and_no_proxy() {
    let (mut p, other) = (Project::unbootstrapped(), Project::unbootstrapped());
    other.proxy.on(When::cdkx("GetCallerIdentity"), |call| {
        call.answer("<Account>proxied</Account><Arn>arn:aws:iam::7:root</Arn>")
    });
    p.set_env("ALL_PROXY", "socks5://127.0.0.1");
    p.set_env("HTTP_PROXY", other.proxy.url().trim_start_matches("http://"));
    assert_eq!(account(&p, Options::default()).unwrap(), "proxied");
    p.set_env("no_proxy", "example.com, 127.0.0.1");
    assert_eq!(account(&p, Options::default()).unwrap(), p.account.id);
    assert_eq!(account(&p, through(&other.proxy.url())).unwrap(), "proxied");
}

#[test]
fn a_bad_proxy_address_is_explained_and_not_repeated() {
    let error = account(&Project::unbootstrapped(), through("user:hunter2@127.0.0.1")).unwrap_err();
    assert!(error.message.contains("must be an http:// or https:// URL"), "{error}");
    assert!(!error.message.contains("hunter2"), "{error}");
}

#[test]
fn a_private_certificate_is_trusted_only_through_a_bundle() {
    let mut p = Project::unbootstrapped();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=sts \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    p.run("openssl", &request.split_whitespace().collect::<Vec<_>>()).succeeds();
    let mut command = p.command("node", &["-e", SERVERS]);
    let mut servers = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let ports = BufReader::new(servers.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (sts, tunnel) = ports.split_once(' ').unwrap();
    p.set_env("AWS_ENDPOINT_URL_STS", format!("https://127.0.0.1:{sts}"));
    p.set_env("AWS_MAX_ATTEMPTS", "1");
    let bundle = |name: &str| Options { ca_bundle: Some(name.into()), ..Options::default() };

    assert!(account(&p, bundle("missing.pem")).unwrap_err().message.contains("certificate"));
    assert_eq!(account(&p, bundle("ca.pem")).unwrap(), "7");

    let rubbish = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    p.write("rubbish.pem", rubbish);
    assert!(account(&p, bundle("rubbish.pem")).unwrap_err().message.contains("holds no PEM"));
    p.write("saved.pem", format!("\u{feff}{}{rubbish}", p.read("ca.pem")).replace('\n', "\r\n"));
    assert_eq!(account(&p, bundle("saved.pem")).unwrap(), "7");

    p.set_env("NODE_EXTRA_CA_CERTS", "ca.pem");
    assert_eq!(account(&p, Options::default()).unwrap(), "7");
    p.remove_env("NODE_EXTRA_CA_CERTS");
    p.set_env("AWS_CA_BUNDLE", "ca.pem");
    assert_eq!(account(&p, through(&format!("http://a:b@127.0.0.1:{tunnel}"))).unwrap(), "7");
    assert_eq!(p.read("tunnelled"), "Basic YTpi");

    drop(servers.stdin.take());
    servers.wait().unwrap();
}
