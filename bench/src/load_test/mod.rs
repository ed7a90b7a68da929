//! A long mixed load, after which what the clients were told is compared with what is stored. The fault run does that
//! on three nodes that are being mistreated, and the soak on one that is left in peace.

mod checker;
mod cluster;
mod faults;

mod load;
mod mock_host;
mod soak;

pub use faults::{Options as FaultOptions, run as faults};
pub use soak::{Options as SoakOptions, run as soak};
