//! The HTTP settings of the command line: timeouts, proxies, redirects and certificates.

use std::time::Duration;

use reqwest::{
    NoProxy, Proxy,
    blocking::{Client, ClientBuilder},
    redirect,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long an idle connection is kept. It is well below the server's default, so
/// that no request is sent on a connection just as the server closes it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// The variables that can name a proxy. The first that is set applies to both HTTP and HTTPS.
const PROXY_VARIABLES: [&str; 6] = [
    "ALL_PROXY",
    "all_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
];

/// Creates the HTTP client for a server. It trusts the system's certificates.
pub(super) fn http_client(server_url: &str) -> reqwest::Result<Client> {
    match builder().build() {
        // Building fails on a system that has no certificates, but plain HTTP needs none.
        Err(_) if server_url.starts_with("http://") => builder().tls_certs_only([]).build(),
        result => result,
    }
}

fn builder() -> ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("dueline/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        // Once connected, a call waits without limit, because an import can take many minutes.
        .timeout(None)
        // The token must only go to the address that the user gave. reqwest would send it to
        // another host, if that host redirects once more.
        .redirect(redirect::Policy::none());

    // By default, reqwest gives up on an upload that the other side doesn't read for 30 seconds.
    #[cfg(target_os = "linux")]
    let builder = builder.tcp_user_timeout(None);

    match proxy_from_environment() {
        Some(proxy) => builder.proxy(proxy),
        None => builder.no_proxy(),
    }
}

/// Returns the proxy that the environment names, for all hosts but those in `NO_PROXY`. SOCKS is
/// not supported, so with a SOCKS proxy the server is called directly.
fn proxy_from_environment() -> Option<Proxy> {
    let address = PROXY_VARIABLES
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|address| !address.is_empty())?;
    if address.starts_with("socks") {
        return None;
    }

    let proxy = Proxy::all(address).ok()?;
    Some(proxy.no_proxy(NoProxy::from_env()))
}
