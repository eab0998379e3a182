//! Programs that log in to another machine, open a socket to it, or copy files to and from it.

use super::network::{host_of, intent_of_socket, request_all};
use super::{Args, Call, base_name};
use crate::base::address::{Address, is_remote};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::context::{Context, Frame};
use crate::effects::marks::{self, BELOW, UNKNOWN, Word};
use crate::effects::{Access, Intent, is_loopback};

const SSH_OPTIONS: &str =
    "-b= -B= -c= -D= -E= -e= -F= -I= -i= -J= -L= -l= -m= -O= -o= -p= -P= -Q= -R= -S= -W= -w=";
const NETCAT_OPTIONS: &str = "-w= -p= -s= -i= -q= -x= -X= -e= -c= -G= --listen";
const SCP_OPTIONS: &str = "-P= -i= -o= -F= -c= -l= -S= -J=";
const RSYNC_OPTIONS: &str = "-e= -f= -T= -B= --rsh= --exclude= --include= --filter= \
    --exclude-from= --include-from= --files-from= --port= --chmod= --chown= --link-dest= \
    --backup-dir= --bwlimit= --timeout= --log-file= --rsync-path= --dry-run";

/// Programs whose first operand is a host.
pub fn connect(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_netcat = listed("nc ncat netcat", call.name);
    let (args, stays_here) = if is_netcat {
        (Args::gnu(call.words, NETCAT_OPTIONS), "-l --listen -U -h")
    } else {
        (Args::leading(call.words, SSH_OPTIONS), "-V -G -Q")
    };
    if args.operands.is_empty() || args.asks_for_help() || args.has(stays_here) {
        return None;
    }
    request_all(context, args.values("-J"), call, Intent::Read);
    if listed("ssh autossh", call.name) {
        return Some(ssh(context, call, &args));
    }
    let is_probe = is_netcat && args.has("-z");
    let intent = if is_probe { intent_of_socket(call.stdin) } else { Intent::Change };
    Some(request_all(context, [args.first()], call, intent))
}

/// `ssh` only reads a machine if the command that it carries is known to do no more.
fn ssh(context: &mut dyn Context, call: Call, args: &Args) -> Word {
    // Options may follow the host too.
    let trailing = Args::leading(args.after(1), SSH_OPTIONS);
    let command = trailing.operands.join(" ");
    if command.is_empty()
        && let Some(host) = args.first().strip_prefix("git@")
    {
        // A code host gives no shell, and only says whom it takes the key for.
        return request_all(context, [host], call, Intent::Browse);
    }
    let changes_before = context.prior().remote_changes;
    let argv = if command.is_empty() { vec!["sh"] } else { vec!["sh", "-c", &command] };
    let output = on_machine(context, args.first(), |context| context.run(&argv, call.stdin));
    let tunnels = [args, &trailing].iter().any(|args| args.has("-L -R -D -W -w -N"));
    let sends_data = call.stdin.is_some_and(|input| !marks::is_known(input));
    let changes = tunnels || sends_data || context.prior().remote_changes > changes_before;
    let intent = if changes { Intent::Change } else { Intent::Read };
    request_all(context, [args.first()], call, intent) + &output
}

/// Runs `inner` as a login to the machine at `address` would. Another machine's files are not ours.
fn on_machine<T>(
    context: &mut dyn Context,
    address: &str,
    inner: impl FnOnce(&mut dyn Context) -> T,
) -> T {
    let host = host_of(address).unwrap_or_else(|| marks::shown(UNKNOWN).into_owned());
    if !is_loopback(&host) {
        return context.within(Frame::Remote(host), inner);
    }
    context.in_child(|context| {
        let home = context.variable("HOME");
        context.enter(&home);
        inner(context)
    })
}

/// `socat` joins two addresses, each of the form `KIND:…`.
pub fn socat(context: &mut dyn Context, call: Call) -> Option<Word> {
    let mut hosts = Vec::new();
    for (kind, address) in call.words.iter().filter_map(|word| word.split_once(':')) {
        let kind = kind.to_ascii_lowercase();
        let is_network = any_wildcard("tcp* udp* ssl* openssl* socks* proxy*", &kind);
        let listens = any_wildcard("*-l* *recv*", &kind);
        if is_network && !listens {
            hosts.push(address);
        }
    }
    let answer = request_all(context, hosts, call, Intent::Change);
    if answer.is_empty() { None } else { Some(answer) }
}

/// `scp` and `rsync`.
pub fn copy(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_rsync = call.name == "rsync";
    let args = Args::gnu(call.words, if is_rsync { RSYNC_OPTIONS } else { SCP_OPTIONS });
    let (destination, sources) = args.operands.split_last()?;
    if args.asks_for_help() || (is_rsync && args.has("-n --dry-run")) {
        return None;
    }
    let takes_away = args.has("--remove-source-files");
    let remote_sources = || sources.iter().copied().filter(|source| is_remote(source));
    request_all(context, remote_sources(), call, Intent::Read);
    if takes_away {
        request_all(context, remote_sources(), call, Intent::Change);
    }
    let local: Vec<&str> = sources.iter().copied().filter(|source| !is_remote(source)).collect();
    context.files(Access::Read, &local);
    if takes_away {
        context.files(Access::Move, &local);
    }
    if destination.starts_with(marks::is_opaque) {
        context.unreadable(&format!("the destination of {} cannot be worked out", call.name));
    }
    let deletes = call.words.iter().any(|word| word.starts_with("--del"));
    let spared = if args.has("--exclude --exclude-from --filter -f") { BELOW } else { "" };
    if is_remote(destination) {
        // With nothing to copy, `rsync` lists the place.
        let intent = if sources.is_empty() { Intent::Read } else { Intent::Change };
        request_all(context, [*destination], call, intent);
        if deletes {
            mirror_remotely(context, sources, destination);
        }
        return None;
    }
    for source in sources {
        let target = target_of(context, source, destination);
        if deletes {
            context.file(Access::DeleteTree, &format!("{target}/{spared}"));
        } else if names_contents(source) {
            context.file(Access::Overwrite, &format!("{target}/{BELOW}"));
        } else {
            context.file(Access::Overwrite, &target);
        }
    }
    None
}

/// `rsync --delete` removes whatever the other machine has and the sources have not.
fn mirror_remotely(context: &mut dyn Context, sources: &[&str], destination: &str) {
    let folder = match Address::parse(destination) {
        Address { scheme: Some(_), rest, .. } => rest,
        _ => destination.split_once(':').map_or("", |(_, path)| path),
    };
    let folder = folder.trim_start_matches("~/").trim_end_matches('/');
    let folder = if folder.is_empty() && !destination.ends_with(":/") { "." } else { folder };
    on_machine(context, destination, |context| {
        for source in sources {
            let name = if names_contents(source) { "" } else { base_name(source) };
            let target = format!("{folder}/{name}");
            context.file(Access::DeleteTree, &format!("{}/{BELOW}", target.trim_end_matches('/')));
        }
    });
}

/// Whether a source stands for what a folder holds, and not for the folder itself.
fn names_contents(source: &str) -> bool {
    source.ends_with('/') || source.ends_with("/.")
}

/// Where a source ends up on this machine.
fn target_of(context: &mut dyn Context, source: &str, destination: &str) -> String {
    let goes_inside = !names_contents(source)
        && (destination.ends_with('/')
            || context.is_folder(destination)
            || context.is_folder(source));
    if !goes_inside {
        return destination.to_owned();
    }
    let path = source.rsplit_once(':').map_or(source, |(_, path)| path);
    format!("{destination}/{}", base_name(path))
}
