//! One simulator with two uses: replaying an office's event log under several policies, and
//! running its live items forward as a forecast.
//!
//! A replay reads a [`log`], builds a [`model`] of the office from it, runs the [`simulation`]
//! once for each policy, and gives each a [`score`]. The [`forecast`] runs the same simulation on
//! a snapshot of the server's items. Dueline's own policies decide by the same functions of
//! `dueline-domain` as the server does.

pub mod forecast;
pub mod log;
pub mod model;
pub mod score;
pub mod simulation;

mod compat;
