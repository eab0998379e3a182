//! Database clients: where their statements come from, and what those do to which database.

mod clients;
mod mongo;
mod redis;
mod run;
mod statements;

pub use clients::is_client;
pub use redis::redis;
pub use run::client;
pub use statements::run_sql;
