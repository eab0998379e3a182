//! Database clients: where their statements come from, and whether those destroy data.

mod clients;
mod mongo;
mod run;

pub use clients::is_client;
pub use run::client;
