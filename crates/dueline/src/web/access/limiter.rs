//! Limits how often one IP address may try to sign in. Each node counts for itself.

use std::{net::IpAddr, num::NonZeroU32};

use dueline_domain::{ErrorKind, Refusal};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::server::Origin;

/// Past this many addresses, those that have been quiet are forgotten.
const REMEMBERED_ADDRESSES: usize = 10_000;

pub struct SignInLimiter {
    attempts: DefaultKeyedRateLimiter<IpAddr>,
}

impl SignInLimiter {
    pub fn new(attempts_per_minute: NonZeroU32) -> Self {
        Self {
            attempts: RateLimiter::keyed(Quota::per_minute(attempts_per_minute)),
        }
    }

    /// Counts an attempt, and refuses it if its address has made too many.
    pub fn count_attempt(&self, origin: Origin) -> Result<(), Refusal> {
        if self.attempts.len() > REMEMBERED_ADDRESSES {
            self.attempts.retain_recent();
        }
        if self.attempts.check_key(&origin.address).is_ok() {
            return Ok(());
        }

        let kind = ErrorKind::Throttled { seconds: 60 };
        let message = "there have been too many sign-ins from your address; try again in a minute";
        Err(Refusal::new(kind, "throttled", message))
    }
}
