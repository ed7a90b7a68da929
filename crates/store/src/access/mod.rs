//! Who may come in, and with what.

pub mod accounts;
pub mod credentials;
pub mod idempotency;
pub mod suspensions;
