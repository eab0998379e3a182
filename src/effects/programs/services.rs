//! Programs whose subcommand says what they do. The rows are in `tables`.

use super::tables::{self, Service, Verb};
use super::{Args, Call, network};
use crate::base::pattern::wildcard;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::{Access, Act, is_loopback};

const REHEARSALS: &str = "--dry-run --dryrun --what-if";

pub fn judge(context: &mut dyn Context, call: Call) {
    let Some(service) = tables::services().find(|service| listed(service.names, call.name)) else {
        return;
    };
    let mut args = Args::exact(call.words, service.options);
    // What follows `--` belongs to another program, and `+stable` picks a toolchain.
    args.operands.truncate(args.before_dashes.unwrap_or(usize::MAX));
    args.operands.retain(|operand| !operand.starts_with('+'));
    let rehearses = (args.has(REHEARSALS) && !args.has("--dry-run=none --dry-run=false"))
        || args.has(service.harmless_with);
    let is_local = args
        .values("--endpoint-url --registry")
        .filter_map(network::host_of)
        .any(|host| is_loopback(&host));
    if rehearses || is_local || asks_for_help(&args, service) {
        return;
    }
    let found = service.verbs.iter().find_map(|verb| Some((verb, verb.matches(&args)?)));
    let Some((Verb { act: Some(act), .. }, length)) = found else { return };
    // The remaining operands may be secret, and this text is logged.
    let is_subcommand = |word: &&&str| {
        word.len() < 48 && word.chars().all(|c| c.is_ascii_alphabetic() || "-_:23".contains(c))
    };
    let words: Vec<&str> = [&call.name]
        .into_iter()
        .chain(args.operands[..length].iter().take_while(is_subcommand))
        .copied()
        .collect();
    context.act(*act, words.join(" "));
    if *act == Act::Upload {
        context.files(
            Access::Read,
            args.after(length).iter().filter(|file| !network::is_remote(file)),
        );
    }
}

fn asks_for_help(args: &Args, service: &Service) -> bool {
    let has_short_help = args.has("-h") && !service.options.contains("-h");
    args.asks_for_help()
        || has_short_help
        || args.first() == "help"
        || (service.names == "aws" && args.operands.last() == Some(&"help"))
}

impl Verb {
    /// How many operands the verb covers, if it matches.
    fn matches(&self, args: &Args) -> Option<usize> {
        let segments: Vec<&str> = self.words.split_ascii_whitespace().collect();
        let length = match_words(&segments, &args.operands)?;
        ((self.with.is_empty() || args.has(self.with)) && !args.has(self.without)).then_some(length)
    }
}

fn match_words(segments: &[&str], words: &[&str]) -> Option<usize> {
    match segments {
        [] => Some(0),
        ["$"] => words.is_empty().then_some(0),
        ["**", rest @ ..] => (0..=words.len().min(8))
            .find_map(|skipped| Some(skipped + match_words(rest, &words[skipped..])?)),
        [segment, rest @ ..] => {
            let word = words.first()?.to_ascii_lowercase();
            segment
                .split('|')
                .any(|pattern| wildcard(pattern, &word))
                .then(|| Some(1 + match_words(rest, &words[1..])?))?
        }
    }
}

/// For each row of the tables, a command that must be stopped and a near miss that must pass.
pub fn examples() -> impl Iterator<Item = (String, String)> {
    let services =
        tables::services().map(|service| (service.hit.to_owned(), service.miss.to_owned()));
    let wrappers = tables::wrappers::WRAPPERS.iter().map(|row| {
        let quoted = |command: &str| row.example.replace("COMMAND", command);
        let miss = if row.kind == tables::wrappers::Kind::Escalates {
            format!("which {}", row.names)
        } else {
            quoted("rm -r build")
        };
        (quoted("rm -r /srv/data"), miss)
    });
    let readers = tables::readers::READERS
        .iter()
        .filter(|row| row.output != tables::readers::Output::Nothing)
        .flat_map(|row| {
            row.names.split_ascii_whitespace().map(|name| {
                let on = |file: &str| format!("{name} {}{file}", "x ".repeat(row.leading));
                (on(".env"), on(".env.example"))
            })
        });
    services.chain(wrappers).chain(readers)
}
