//! The HTTP client with which a server calls others, and the proxies that it goes through.

use dueline_domain::Refusal;
use reqwest::{Client, ClientBuilder, NoProxy, Proxy, redirect};

/// A proxy on another machine could not reach these for us.
const LOOPBACK: &str = "localhost,127.0.0.0/8,::1";

type MakeProxy = fn(String) -> reqwest::Result<Proxy>;

/// The outbound proxies. By default there are none.
#[derive(Debug, Clone, Default)]
pub struct Proxies(Vec<Proxy>);

impl Proxies {
    /// Returns one proxy for all hosts but this machine and those in `NO_PROXY`.
    pub fn only(url: &str) -> Result<Self, Refusal> {
        let proxy = checked("--proxy", url.to_owned(), Proxy::all)?;
        Ok(Self(vec![proxy]))
    }

    /// Returns the proxies that the usual environment variables name. Those are set for other
    /// programs too, so one that can't be used here is only warned of.
    pub fn from_environment() -> Self {
        // The first proxy that fits a call is used.
        let makers: [(&str, MakeProxy); 3] = [
            ("HTTPS_PROXY", Proxy::https),
            ("HTTP_PROXY", Proxy::http),
            ("ALL_PROXY", Proxy::all),
        ];

        let mut proxies = Vec::new();
        for (name, make) in makers {
            match variable(name).map(|url| checked(name, url, make)) {
                Some(Ok(proxy)) => proxies.push(proxy),
                Some(Err(refusal)) => tracing::warn!("a proxy is not used: {refusal}"),
                None => {}
            }
        }
        Self(proxies)
    }

    /// Begins a client that goes through these proxies. It follows no redirect, which could lead
    /// to any host.
    pub fn client(&self) -> ClientBuilder {
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .user_agent("Dueline")
            .no_proxy();
        for proxy in &self.0 {
            builder = builder.proxy(proxy.clone());
        }
        builder
    }
}

/// Reads a variable that may be written in small letters or in capitals.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name.to_lowercase()).or_else(|_| std::env::var(name));
    value.ok().filter(|value| !value.is_empty())
}

/// Adds the exceptions to a proxy. The refusal doesn't repeat the URL, which may hold a password.
fn checked(name: &str, url: String, make: MakeProxy) -> Result<Proxy, Refusal> {
    let scheme = url.split_once("://").map_or("http", |(scheme, _)| scheme);
    let (Ok(proxy), "http" | "https") = (make(url.clone()), scheme) else {
        return Err(Refusal::invalid(name, "must be like http://HOST:PORT"));
    };

    let exceptions = format!("{LOOPBACK},{}", variable("NO_PROXY").unwrap_or_default());
    Ok(proxy.no_proxy(NoProxy::from_string(exceptions.trim_end_matches(','))))
}
