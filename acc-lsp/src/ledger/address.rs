//! Where a team's database is, and how to reach it safely.

use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::common::error::{Error, FailureKind, Result};

/// An address shows as host, port and database alone, and no error quotes the URL.
#[derive(Clone)]
pub(super) struct Address {
    pub(super) config: Config,
    /// A file of the authorities to trust instead of the system's.
    authorities: Option<String>,
    tls: OnceLock<MakeRustlsConnect>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let url = url.trim();
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
            return Err(malformed("it does not start with postgres://"));
        }
        // Part of a password would pass for the host, which is shown.
        let (start, query) = url.split_once('?').unwrap_or((url, ""));
        if start.matches('@').count() > 1 || query.contains('@') {
            return Err(malformed(
                "an `@` or a `?` in a name or password must be written %40 or %3F",
            ));
        }
        let (mut rest, mut mode, mut authorities) = (Vec::new(), None, None);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value.to_lowercase()),
                Some(("sslrootcert", path)) => {
                    authorities = Some(percent_decode_str(path).decode_utf8_lossy().into_owned());
                }
                _ => rest.push(pair),
            }
        }
        let mut config: Config = format!("{start}?{}", rest.join("&"))
            .parse()
            .map_err(|_| malformed("its port or one of its parameters is not understood"))?;
        if config.get_hosts().is_empty() {
            return Err(malformed("it names no host"));
        }
        let is_near = authorities.is_none()
            && config.get_hosts().iter().all(is_on_this_machine)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(match mode.as_deref() {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if is_near => SslMode::Disable,
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
                SslMode::Require
            }
            Some(_) => return Err(malformed("its sslmode is neither verify-full nor disable")),
        });
        let given = std::env::var("PGPASSWORD").ok().filter(|password| !password.is_empty());
        if let (None, Some(password)) = (config.get_password(), given) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("acc-lsp");
        }
        let authorities = authorities.filter(|path| path != "system");
        Ok(Self { config, authorities, tls: OnceLock::new() })
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.config.get_ssl_mode() != SslMode::Disable
    }

    /// Returns a connector that accepts only a trusted authority's certificate for this host.
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        if let Some(known) = self.tls.get() {
            return Ok(known.clone());
        }
        let trusted =
            match (self.is_encrypted(), &self.authorities) {
                (false, _) => Vec::new(),
                (true, None) => rustls_native_certs::load_native_certs().certs,
                (true, Some(path)) => CertificateDer::pem_file_iter(path)
                    .and_then(Iterator::collect)
                    .map_err(|error| Error::io(format!("read the sslrootcert {path}"), error))?,
            };
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(trusted);
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and builds anywhere"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::new(FailureKind::Bug, error.to_string()))?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(self.tls.get_or_init(|| MakeRustlsConnect::new(config)).clone())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.config.get_hosts().iter().find_map(name_of).unwrap_or("a local socket");
        let port = self.config.get_ports().first().unwrap_or(&5432);
        write!(f, "{host}:{port}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

/// Returns a host's name, unless it is a socket's directory.
fn name_of(host: &Host) -> Option<&str> {
    #[allow(unreachable_patterns, reason = "only some systems have sockets")]
    match host {
        Host::Tcp(name) => Some(name),
        _ => None,
    }
}

fn is_on_this_machine(host: &Host) -> bool {
    name_of(host).is_none_or(|name| {
        name == "localhost" || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}

fn malformed(why: &str) -> Error {
    Error::new(FailureKind::Ledger, format!("The URL of the team's ledger cannot be used: {why}")).hint(
        "Set ACC_LEDGER_URL or git's `acc.ledgerUrl` to postgres://USER:PASSWORD@HOST/DATABASE.",
    )
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn only_this_machine_or_an_explicit_choice_goes_without_tls() {
        for (url, is_encrypted) in [
            ("postgres://db.example.org/acc", true),
            ("postgres://db.example.org/acc?sslmode=prefer", true),
            ("postgres://localhost,db.example.org/acc", true),
            ("postgres://localhost/acc?hostaddr=192.0.2.1", true),
            ("postgres://localhost/acc?sslmode=require", true),
            ("postgres://localhost/acc?sslrootcert=ca.pem", true),
            ("postgres://db.example.org/acc?sslmode=disable", false),
            ("postgresql://ada@[::1]:5433/acc", false),
        ] {
            assert_eq!(Address::parse(url).unwrap().is_encrypted(), is_encrypted, "{url}");
        }
    }

    #[test]
    fn a_password_is_never_shown_however_it_is_written() {
        for password in ["s3cret", "a@s3cret", "a?s3cret", "a/s3cret", "a:s3cret#", "%zzs3cret"] {
            for form in [
                "postgres://ada:{}@db/acc",
                "postgres://ada:{}/acc",
                "postgres://db/acc?password={}",
                "postgres://db/acc?password=a&{}=1",
                "mysql://ada:{}@db/acc",
                "host=db password={}",
            ] {
                let url = form.replace("{}", password);
                // With no host after it, nothing tells that from a password `a` and a host.
                if url.contains("ada:a@s3cret/") {
                    continue;
                }
                let shown =
                    Address::parse(&url).map_or_else(|it| it.to_string(), |it| it.to_string());
                assert!(!shown.contains("s3cret"), "{url}: {shown}");
            }
        }
    }
}
