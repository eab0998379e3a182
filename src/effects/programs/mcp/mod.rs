//! What the tools of MCP servers do. The rows are in `tables/mcp.toml`.

mod choice;
mod effects;
mod input;
mod template;

pub use choice::deciding_row;
pub use effects::use_tool;
