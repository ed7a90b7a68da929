//! Signing in and out, and a person's own account.

pub mod account;
mod claims;
pub mod limiter;
pub mod own_origin;
pub mod password;
pub mod provider;
pub mod provider_sign_in;
pub mod sign_in;
