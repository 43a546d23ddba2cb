//! The server's certificate.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::client::verify_server_name;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::server::ParsedCertificate;

pub struct Tls {
    pub acceptor: TlsAcceptor,
    certificate: CertificateDer<'static>,
}

impl Tls {
    pub fn load(cert: &Path, key: &Path) -> Result<Self> {
        let no_certificate = || {
            format!(
                "[http] cert: cannot read a PEM certificate from {}",
                cert.display()
            )
        };
        let chain =
            CertificateDer::pem_file_iter(cert).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.with_context(no_certificate)?;
        let certificate = chain.first().cloned().with_context(no_certificate)?;
        // The parser's own message may quote a line of the key.
        let private_key = PrivateKeyDer::from_pem_file(key).ok();
        let private_key = private_key.with_context(|| {
            format!(
                "[http] key: cannot read an unencrypted PEM key from {}",
                key.display()
            )
        })?;
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, private_key);
        Ok(Self {
            acceptor: Arc::new(config.context("[http] cert and key cannot be used together")?)
                .into(),
            certificate,
        })
    }

    pub fn is_for(&self, host: &str) -> bool {
        let parsed = ParsedCertificate::try_from(&self.certificate).ok();
        let name = ServerName::try_from(host.trim_matches(['[', ']'])).ok();
        parsed
            .zip(name)
            .is_some_and(|(certificate, name)| verify_server_name(&certificate, &name).is_ok())
    }
}
