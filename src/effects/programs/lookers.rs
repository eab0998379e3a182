//! Programs that only look at the machine on which they run.
//!
//! A command that `ssh` carries is a read if all of it is listed here. What such a program writes
//! or starts, as `sed -i` and `find -exec` do, is reported by its own handler and counts as well.

use super::args::Args;
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::marks::{UNKNOWN_TEXT, strs};
use crate::effects::{Access, Act, Effect, Intent};

/// Programs that change nothing beyond what their handlers report, whatever their arguments.
const ALWAYS: &str = "cat zcat tac head tail less more grep egrep fgrep zgrep rg awk gawk sed cut \
    tr sort uniq wc nl column jq yq diff cmp comm strings xxd od hexdump base64 md5sum sha1sum \
    sha256sum ls tree find stat file du df lsblk findmnt readlink realpath dirname basename pwd \
    echo printf printenv test [ true false sleep seq which whereis type id whoami groups who w \
    last uname arch nproc uptime free vmstat iostat mpstat top ps pgrep pidof pstree lsof ss \
    netstat lscpu lsusb lspci lsmod lsb_release sw_vers getent dig nslookup host ping traceroute \
    dpkg-query apt-cache pg_isready history curl wget env sudo timeout time nice xargs watch \
    command";

/// The options of these programs that take a value, so that none is taken for a subcommand.
const OPTIONS: &str = "-f= -p= -n= -C= -c= -H= -u= --file= --project-name= --env-file= --profile= \
    --project-directory= --namespace= --context= --kubeconfig=";

/// Programs, and the subcommands with which they only look. A `_` stands for a space.
const SUBCOMMANDS: [(&str, &str); 14] = [
    (
        "docker podman nerdctl docker-compose",
        "ps logs inspect images info version stats top port history diff exec compose_ps \
         compose_logs compose_ls compose_config compose_top compose_images compose_version \
         compose_exec container_ls container_inspect container_logs image_ls image_inspect \
         volume_ls volume_inspect network_ls network_inspect service_ls service_ps service_logs \
         stack_ls stack_ps node_ls system_df",
    ),
    ("docker-compose", "ls config"),
    ("redis-cli", "ping PING info INFO dbsize DBSIZE client_list CLIENT_LIST"),
    ("systemctl", "status show cat is-* list-*"),
    ("service", "*_status"),
    ("kubectl oc", "get describe logs top version explain cluster-info api-resources exec"),
    ("helm", "list ls status history version"),
    ("git", "status log diff show rev-parse describe ls-files blame shortlog grep stash_list"),
    ("pm2 supervisorctl", "status list ls jlist logs show describe info tail"),
    ("ufw tailscale wg zpool zfs", "status show list"),
    ("apt snap pip brew npm", "list ls show info"),
    ("ip", "*_show *_list *_get"),
    ("caddy", "validate version"),
    ("launchctl", "list print"),
];

/// Programs, and the options with which they only look.
const WITH_OPTION: [(&str, &str); 5] = [
    ("crontab", "-l"),
    ("nginx sshd apachectl", "-t -T -v -V"),
    ("dpkg", "-l -L -s --list"),
    ("iptables ip6tables", "-L -S --list"),
    ("sh bash zsh dash", "-c -s"),
];

/// Whether an effect leaves the machine on which it happens as it was.
pub fn only_looks(effect: &Effect) -> bool {
    match effect {
        Effect::Run(argv) => match strs(argv).split_first() {
            Some((name, words)) => is_look(name, words),
            None => true,
        },
        Effect::File(access, _) => *access == Access::Read,
        Effect::Connect(_, intent) => *intent != Intent::Change,
        Effect::Act(act, _) => matches!(act, Act::Escalate | Act::PrintSecret | Act::Reveal),
        _ => false,
    }
}

fn is_look(name: &str, words: &[&str]) -> bool {
    if listed(ALWAYS, name) || matches!(words, ["--version" | "--help"]) {
        return true;
    }
    let args = Args::gnu(words, OPTIONS);
    let has_subcommand = |subcommands| {
        let first_two = &args.operands[..args.operands.len().min(2)];
        any_wildcard(subcommands, args.first()) || any_wildcard(subcommands, &first_two.join("_"))
    };
    match name {
        "journalctl" => !words.iter().any(|word| any_wildcard("--vacuum* --rotate --flush", word)),
        "date" => !args.has("-s --set") && args.operands.iter().all(|word| word.starts_with('+')),
        "dmesg" => !args.has("-c -C --clear --read-clear"),
        "nvidia-smi" => words.iter().all(|word| any_wildcard("-L -q --query* --format*", word)),
        "hostname" | "mount" => args.operands.is_empty() && !args.has("-a"),
        // A statement that writes is reported by the client's handler.
        "psql" | "mysql" | "mariadb" => {
            args.has("-c --command -e --execute -l --list")
                && !args.has("-f --file")
                && !words.iter().any(|word| word.contains(UNKNOWN_TEXT))
        }
        "ip" if args.operands.len() == 1 => true,
        "sh" | "bash" if words.is_empty() => true,
        _ => {
            SUBCOMMANDS.iter().any(|(names, verbs)| listed(names, name) && has_subcommand(verbs))
                || WITH_OPTION.iter().any(|(names, option)| listed(names, name) && args.has(option))
        }
    }
}
