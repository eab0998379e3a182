//! Python and JavaScript, inline or in a file, and inline Perl and Ruby.
//!
//! `syntax` lowers each language into one small tree. A `reader` goes through that tree as the
//! program would run, with a known or unknown `value` for each variable, so only code that can be
//! reached counts. When it comes to a function of the `library`, it reports that call's effects.

mod assignments;
mod awk;
mod calls;
mod databases;
mod expressions;
mod files;
mod flow;
mod functions;
mod heap;
mod language;
mod library;
mod methods;
mod modules;
mod nox;
mod options;
mod processes;
mod provenance;
mod reader;
mod requests;
mod run;
mod syntax;
mod value;

pub use awk::awk;
pub use language::Language;
pub use nox::Choice;
pub use provenance::is_installed;
pub use run::{Start, run_file, run_inline, run_python};
