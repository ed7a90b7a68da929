//! Sets up TLS for PostgreSQL as libpq's parameters ask: `sslmode`, and the files that go with it.

use std::{fmt::Display, path::Path, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    SupportedProtocolVersion,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::Parameters;
use crate::{Error, Result};

/// The values of `sslmode`, from the least protection to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Mode {
    Disable,
    /// TLS is used only if the server insists.
    Allow,
    /// TLS is used if the server offers it.
    Prefer,
    Require,
    /// The server's certificate must come from a trusted authority.
    VerifyCa,
    /// The certificate must also be for the host's name.
    VerifyFull,
}

impl Mode {
    pub fn of(parameters: &Parameters) -> Result<Self> {
        let trusts_system = parameters.get("sslrootcert") == Some("system");
        let mode = match parameters.get("sslmode") {
            None if trusts_system => Self::VerifyFull,
            None => Self::Prefer,
            Some(name) => name.parse().map_err(|_| {
                failed(format!(
                    "sslmode is {name}; use disable, allow, prefer, require, verify-ca or \
                     verify-full"
                ))
            })?,
        };

        // Anyone can get a certificate from a public authority, so only the name proves anything.
        if trusts_system && mode != Self::VerifyFull {
            return Err(failed("sslrootcert=system needs sslmode=verify-full"));
        }
        Ok(mode)
    }
}

/// Returns what encrypts a connection, or `None` if the mode is `disable`.
pub(super) fn connector(parameters: &Parameters, mode: Mode) -> Result<Option<MakeRustlsConnect>> {
    if mode == Mode::Disable {
        return Ok(None);
    }

    let verifier = Verifier {
        chain: chain_verifier(parameters, mode)?,
        checks_name: mode == Mode::VerifyFull,
        provider: cryptography(),
    };
    let builder = ClientConfig::builder_with_provider(cryptography())
        .with_protocol_versions(protocol_versions(parameters)?)
        .map_err(failed)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));

    let mut config = match parameters.file("sslcert", ".postgresql/postgresql.crt") {
        None => builder.with_no_client_auth(),
        Some(path) => builder
            .with_client_auth_cert(read_pem("sslcert", &path)?, client_key(parameters)?)
            .map_err(|error| failed(format!("sslcert and sslkey can't be used: {error}")))?,
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(Some(MakeRustlsConnect::new(config)))
}

fn protocol_versions(
    parameters: &Parameters,
) -> Result<&'static [&'static SupportedProtocolVersion]> {
    static ONLY_LATEST: &[&SupportedProtocolVersion] = &[&rustls::version::TLS13];

    let minimum = parameters.get("ssl_min_protocol_version");
    match minimum.map(str::to_lowercase).as_deref() {
        None | Some("tlsv1" | "tlsv1.1" | "tlsv1.2") => Ok(rustls::DEFAULT_VERSIONS),
        Some("tlsv1.3") => Ok(ONLY_LATEST),
        Some(_) => Err(failed("ssl_min_protocol_version takes TLSv1.2 or TLSv1.3")),
    }
}

/// Returns what checks the server's chain of certificates, if that is to be checked. As with libpq,
/// it is in any mode once there is a file of authorities.
fn chain_verifier(
    parameters: &Parameters,
    mode: Mode,
) -> Result<Option<Arc<WebPkiServerVerifier>>> {
    let file = parameters.file("sslrootcert", ".postgresql/root.crt");
    let authorities = match file.filter(|path| path != "system") {
        Some(path) => read_pem("sslrootcert", &path)?,
        None if mode == Mode::VerifyFull => rustls_native_certs::load_native_certs().certs,
        None if mode == Mode::VerifyCa => {
            return Err(failed("sslmode=verify-ca needs sslrootcert"));
        }
        None => return Ok(None),
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities);

    let mut builder = WebPkiServerVerifier::builder_with_provider(roots.into(), cryptography());
    if let Some(path) = parameters.file("sslcrl", ".postgresql/root.crl") {
        builder = builder.with_crls(read_pem("sslcrl", &path)?);
    }
    match builder.build() {
        Ok(verifier) => Ok(Some(verifier)),
        Err(error) => Err(failed(format!(
            "the server's certificate can't be checked with sslrootcert and sslcrl: {error}"
        ))),
    }
}

fn client_key(parameters: &Parameters) -> Result<PrivateKeyDer<'static>> {
    let Some(path) = parameters.file("sslkey", ".postgresql/postgresql.key") else {
        return Err(failed("sslcert needs sslkey"));
    };
    PrivateKeyDer::from_pem_file(&path).map_err(|error| {
        let path = path.display();
        failed(format!(
            "sslkey {path} can't be read as an unencrypted PEM key: {error}"
        ))
    })
}

/// Reads all that a PEM file has of one type, which must be something.
fn read_pem<T: PemObject>(keyword: &str, path: &Path) -> Result<Vec<T>> {
    let objects = T::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<T>, _>>);
    let path = path.display();
    match objects {
        Ok(objects) if objects.is_empty() => Err(failed(format!(
            "{keyword} {path} is not a PEM file of the right kind"
        ))),
        Ok(objects) => Ok(objects),
        Err(error) => Err(failed(format!("{keyword} {path} can't be read: {error}"))),
    }
}

fn failed(message: impl Display) -> Error {
    Error::Failed(message.to_string())
}

/// Checks as much of the server's certificate as the mode asks for. The server must always prove
/// that it has the certificate's key.
#[derive(Debug)]
struct Verifier {
    /// Without this, any certificate is accepted.
    chain: Option<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(chain) = &self.chain else {
            return Ok(ServerCertVerified::assertion());
        };

        // The library checks the name last, so a wrong name means that all else is right.
        match chain.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => Ok(ServerCertVerified::assertion()),
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = &self.provider.signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}

/// Returns the cryptography provider that all of Dueline's TLS uses. The first call also installs
/// it as the default of the process, for the libraries that ask rustls for one.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with a plain C compiler in seconds"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    // This fails only if a default is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Arc::new(rustls::crypto::ring::default_provider())
}
