//! Programs whose subcommand says what they do. The rows are in `tables`.

use super::args::Args;
use super::call::Call;
use super::tables::{self, Service};
use super::{network, verbs};
use crate::effects::context::Context;
use crate::effects::{Access, Act, is_loopback, targets};

/// Options with which any program only says what it would do.
const DRY_RUN: [&str; 3] = ["--dry-run", "--dryrun", "--what-if"];

/// A longer word is no subcommand, and may be a secret.
const MAX_SUBCOMMAND_BYTES: usize = 47;

/// Reports what the call does, if a verb of its program's row says that it does harm.
pub fn judge(context: &mut dyn Context, call: Call) {
    let service = tables::program(call.name).and_then(|program| program.service);
    targets::follow(context, call, service.map_or("", |service| service.options));
    let Some(service) = service else { return };
    let args = Args::exact(call.words, service.options);
    let Some(decision) = verbs::decide(service, &args) else { return };
    let Some(act) = decision.verb.act else { return };
    if is_dry_run(service, &args) || is_local(service, &args) || asks_for_help(service, call, &args)
    {
        return;
    }
    // The other operands may be secret, and this text is logged.
    let mut shown = vec![call.name];
    shown.extend(decision.words.into_iter().take_while(|word| is_subcommand(word)));
    targets::report(context, call, &args, act, &shown.join(" "));
    if act == Act::Upload {
        context.files(
            Access::Read,
            decision.rest.iter().filter(|file| !crate::base::address::is_remote(file)),
        );
    }
}

fn is_dry_run(service: &Service, args: &Args) -> bool {
    DRY_RUN.iter().any(|option| args.is_on(option)) || verbs::holds_any(service.harmless_with, args)
}

/// Whether the call talks to a stand-in on this machine.
fn is_local(service: &Service, args: &Args) -> bool {
    let host = args.value(service.endpoint).and_then(network::host_of);
    host.is_some_and(|host| is_loopback(&host))
}

fn asks_for_help(service: &Service, call: Call, args: &Args) -> bool {
    // Before another word, `-h` may just as well name a host.
    let has_own_h = service.options.split(' ').any(|entry| matches!(entry, "-h" | "-h=" | "-h?"));
    let has_short_help = call.words.last() == Some(&"-h") && args.has("-h") && !has_own_h;
    let has_help_verb = args.first() == "help" && !args.may_be_value(0);
    args.asks_for_help() || has_short_help || has_help_verb
}

fn is_subcommand(word: &str) -> bool {
    // The digits are those of `ec2` and `s3`.
    let is_plain = word.chars().all(|c| c.is_ascii_alphabetic() || "-_:23".contains(c));
    is_plain && word.len() <= MAX_SUBCOMMAND_BYTES
}
