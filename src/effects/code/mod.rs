//! Inline Python, JavaScript, Perl and Ruby. Calls that delete, write, read, fetch or spawn count;
//! strings alone do not.
//!
//! The four are alike enough for one tokenizer and one forgiving reader of expressions. It follows
//! strings, paths and variables into the arguments of calls, and takes no notice of control flow.

mod awk;
mod calls;
mod expressions;
mod language;
mod library;
mod reader;
mod tokens;
mod value;

pub use awk::awk;
pub use expressions::read;
pub use language::Language;
