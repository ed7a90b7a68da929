//! Signing in and out, and a person's own account.

pub mod account;
pub mod provider;
pub mod sign_in;
