//! Calls to a code forge whose harm lies in an address, a field or a workflow's file. The plain
//! verbs of `gh` and `glab` are rows in `tables/publish.toml`.

mod api;
mod command;
mod reruns;
mod workflows;

pub use command::judge;
