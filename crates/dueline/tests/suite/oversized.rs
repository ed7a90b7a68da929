//! Tests of small inputs that would take much memory or time. Each is refused with a message that
//! names its limit, and the server goes on serving.
#![cfg(target_os = "linux")]

mod bodies;
mod capped;
mod commands;
mod fuzz;
mod packing;
mod uploads;

const MIB: usize = 1 << 20;
