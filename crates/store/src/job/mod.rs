//! Stores each job's agenda, its runs and their output. The jobs themselves are settings.

pub mod agendas;
pub mod output;
pub mod run_entities;
pub mod runs;
