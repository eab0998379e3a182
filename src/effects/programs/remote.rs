//! Programs that log in to another machine, open a socket to it, or copy files to and from it.

use super::network::{host_of, request_all};
use super::{Args, Call, base_name};
use crate::base::address::is_remote;
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::context::{Context, Frame};
use crate::effects::marks::{self, BELOW, Word};
use crate::effects::{Access, is_loopback};

const SSH_OPTIONS: &str =
    "-b= -B= -c= -D= -E= -e= -F= -I= -i= -J= -L= -l= -m= -O= -o= -p= -P= -Q= -R= -S= -W= -w=";
const NETCAT_OPTIONS: &str = "-w= -p= -s= -i= -q= -x= -X= -e= -c= -G= --listen";
const SCP_OPTIONS: &str = "-P= -i= -o= -F= -c= -l= -S= -J=";
const RSYNC_OPTIONS: &str = "-e= -f= -T= -B= --rsh= --exclude= --include= --filter= \
    --exclude-from= --include-from= --files-from= --port= --chmod= --chown= --link-dest= \
    --backup-dir= --bwlimit= --timeout= --log-file= --rsync-path= --dry-run";

/// Programs whose first operand is a host.
pub fn connect(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (args, stays_here) = if listed("nc ncat netcat", call.name) {
        (Args::gnu(call.words, NETCAT_OPTIONS), "-l --listen -U -h")
    } else {
        (Args::leading(call.words, SSH_OPTIONS), "-V -G -Q")
    };
    if args.operands.is_empty() || args.asks_for_help() || args.has(stays_here) {
        return None;
    }
    let hosts = [args.first()].into_iter().chain(args.values("-J"));
    let mut output = request_all(context, hosts, call);
    if call.name == "ssh" {
        output += &run_over_ssh(context, &args, call.stdin);
    }
    Some(output)
}

/// Follows the command that `ssh` runs. On another machine, its files are not ours.
fn run_over_ssh(context: &mut dyn Context, args: &Args, stdin: Option<&str>) -> Word {
    let command = Args::leading(args.after(1), SSH_OPTIONS).operands.join(" ");
    let argv = if command.is_empty() { vec!["sh"] } else { vec!["sh", "-c", &command] };
    let is_here = host_of(args.first()).is_some_and(|host| is_loopback(&host));
    context.in_child(|context| {
        if !is_here {
            let elsewhere = Frame::Container(Vec::new());
            return context.within(elsewhere, |context| context.run(&argv, stdin));
        }
        let home = context.variable("HOME");
        context.enter(&home);
        context.run(&argv, stdin)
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
    let answer = request_all(context, hosts, call);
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
    let remotes = args.operands.iter().copied().filter(|location| is_remote(location));
    request_all(context, remotes, call);
    let local: Vec<&str> = sources.iter().copied().filter(|source| !is_remote(source)).collect();
    context.files(Access::Read, &local);
    if args.has("--remove-source-files") {
        context.files(Access::Move, &local);
    }
    if destination.starts_with(marks::is_opaque) {
        context.unreadable(&format!("the destination of {} cannot be worked out", call.name));
    }
    if is_remote(destination) {
        return None;
    }
    let deletes = call.words.iter().any(|word| word.starts_with("--del"));
    let spared = if args.has("--exclude --exclude-from --filter -f") { BELOW } else { "" };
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
