//! Which database, cluster or account a command would reach, from its options, its variables and
//! the files that its program reads. Nothing is run to find out.

mod connection;
mod database;

pub use connection::Connection;
pub use database::Database;
