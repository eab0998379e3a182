//! Database clients: where their statements come from, and whether those destroy data.

mod clients;
mod mongo;
mod run;
mod statements;

pub use clients::is_client;
pub use run::client;
pub use statements::run_sql;

pub use crate::effects::targets::Database;
