//! Where jobs stand, and their runs. The jobs themselves are settings.

pub mod agendas;
pub mod output;
pub mod run_entities;
pub mod runs;
