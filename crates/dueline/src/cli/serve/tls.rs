//! Loads the certificate with which the server speaks HTTPS.

use std::{path::Path, sync::Arc};

use anyhow::Context;
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

/// Reads a certificate chain and its private key from PEM files, which may be the same file.
pub(super) fn load_acceptor(chain_file: &Path, key_file: &Path) -> anyhow::Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(chain_file)
        .and_then(|certificates| certificates.collect())
        .with_context(|| format!("{} can't be read", chain_file.display()))?;
    let key = PrivateKeyDer::from_pem_file(key_file)
        .with_context(|| format!("no private key can be read from {}", key_file.display()))?;

    let config = ServerConfig::builder_with_provider(dueline_engine::cryptography())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .with_context(|| format!("{} doesn't go with its key", chain_file.display()))?;
    Ok(TlsAcceptor::from(Arc::new(config)))
}
