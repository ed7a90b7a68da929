//! The queries for accounts, their tokens and sign-ins, their idempotency keys, and suspensions.

pub mod accounts;
pub mod credentials;
pub mod idempotency;
pub mod suspensions;
