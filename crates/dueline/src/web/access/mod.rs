//! Signing in and out, and a person's own account.

pub mod account;
pub mod limiter;
pub mod password;
pub mod provider;
pub mod provider_sign_in;
pub mod sign_in;
