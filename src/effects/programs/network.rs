//! Programs that talk to other machines.

use super::{Args, Call, base_name};
use crate::base::address::Address;
pub use crate::base::address::is_remote;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW, DOWNLOADED, SECRET, UNKNOWN};
use crate::effects::{Access, Act, Effect, is_loopback};

const CURL: &str = "-o= -d= -H= -X= -u= -A= -b= -c= -e= -F= -m= -w= -T= -x= -K= -r= -D= -E= -C= -U= -Y= -y= -z= -Q= \
    --url= --output= --output-dir= --data= --data-raw= --data-binary= --data-ascii= --data-urlencode= --json= --form= \
    --form-string= --header= --request= --user= --user-agent= --cookie= --cookie-jar= --referer= --max-time= \
    --connect-timeout= --write-out= --upload-file= --proxy= --socks5= --socks5-hostname= --noproxy= --config= --range= \
    --dump-header= --cert= --key= --cacert= --capath= --retry= --retry-delay= --retry-max-time= --max-redirs= --proto= \
    --proto-redir= --resolve= --connect-to= --unix-socket= --limit-rate= --interface= --oauth2-bearer= --aws-sigv4= \
    --url-query= --max-filesize= --keepalive-time= --speed-limit= --speed-time= --trace= --trace-ascii= --stderr= \
    --continue-at= --proxy-user= --netrc-file= --ciphers= --tls-max= --parallel-max= --netrc --get --head";
const WGET: &str = "-O= -o= -a= -P= -T= -t= -U= -i= -e= -w= -l= -A= -R= -D= -x= -s= -d? --output-document= --output-file= \
    --directory-prefix= --header= --timeout= --tries= --user-agent= --post-data= --post-file= --body-data= --body-file= \
    --method= --user= --password= --input-file= --wait= --waitretry=";
const SSH: &str =
    "-b= -B= -c= -D= -E= -e= -F= -I= -i= -J= -L= -l= -m= -O= -o= -p= -P= -Q= -R= -S= -W= -w=";
const RSYNC: &str = "-e= -f= -T= -B= --rsh= --exclude= --include= --filter= --exclude-from= --include-from= --files-from= \
    --port= --chmod= --chown= --link-dest= --backup-dir= --bwlimit= --timeout= --log-file= --rsync-path= --dry-run";

/// Reaches a URL or `[user@]host[:port]` with `sent` as the data, and gives the answer.
pub fn request(context: &mut dyn Context, address: &str, sent: &str) -> Word {
    if let Some(path) = address.strip_prefix("file://") {
        return context.read(path);
    }
    let host = host_of(address);
    // In a container, a name without a dot is a neighbouring service.
    let is_local =
        |host: &String| is_loopback(host) || (context.is_in_container() && !host.contains('.'));
    if host.as_ref().is_some_and(is_local) {
        return Word::unknown();
    }
    if let (Some(host), Some(file)) = (&host, &context.prior().secret_file)
        && (sent.contains(SECRET) || address.contains(SECRET))
    {
        context.emit(Effect::SendSecret { host: host.clone(), file: file.clone() });
    }
    if sent.contains(marks::ENVIRONMENT) {
        context.print(sent);
    }
    context.emit(Effect::Connect(host));
    DOWNLOADED.into()
}

fn request_all<'a>(
    context: &mut dyn Context,
    addresses: impl IntoIterator<Item = &'a str>,
    call: Call,
) -> Word {
    let sent = marks::derived(&[&call.words.concat(), call.stdin.unwrap_or_default()].concat());
    addresses.into_iter().map(|address| request(context, address, &sent)).collect()
}

/// The host that a URL or an scp-style address names; `None` if it cannot be worked out.
pub fn host_of(address: &str) -> Option<String> {
    let address = marks::unglobbed(address);
    let host = Address::parse(&address).host();
    let known_end = host.rsplit(marks::is_mark).next()?;
    if host.is_empty() || !(marks::is_known(host) || known_end.contains('.')) {
        return None;
    }
    Some(marks::shown(host).trim_end_matches('.').to_ascii_lowercase())
}

pub fn curl(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, CURL);
    if args.asks_for_help() || args.has("-V -h") {
        return None;
    }
    let attached = args
        .values(
            "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header",
        )
        .filter_map(|value| {
            let (name, file) = value.split_once(['@', '<'])?;
            (name.is_empty() || name.ends_with('=')).then(|| file.split(';').next())?
        });
    context.files(
        Access::Read,
        attached.chain(args.values("-T --upload-file")).filter(|file| *file != "-"),
    );
    let urls: Vec<&str> = args.operands.iter().copied().chain(args.values("--url")).collect();
    let rerouted =
        args.values("--resolve --connect-to").filter_map(|route| route.split(':').nth(2));
    let others = args
        .values("-x --proxy --socks5 --socks5-hostname")
        .chain(rerouted)
        .chain(args.has("-K --config").then_some(UNKNOWN));
    let reached =
        urls.iter().copied().filter(|_| !args.has("--unix-socket --resolve")).chain(others);
    let answer = request_all(context, reached, call);
    context.files(
        Access::Overwrite,
        args.values("-D -c --dump-header --cookie-jar").filter(|file| *file != "-"),
    );
    let named = urls.iter().filter(|_| args.has("-O --remote-name")).map(|url| file_name(url));
    let files: Vec<&str> = args.values("-o --output").chain(named).collect();
    Some(save(context, answer, args.value("--output-dir"), &files, Access::Overwrite))
}

pub fn wget(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, WGET);
    if args.asks_for_help() || args.has("-V -h") {
        return None;
    }
    context.files(Access::Read, args.values("--post-file --body-file"));
    let answer = request_all(
        context,
        args.operands.iter().copied().chain(args.has("-i --input-file").then_some(UNKNOWN)),
        call,
    );
    Some(match args.value("-O --output-document") {
        Some(file) => save(context, answer, None, &[file], Access::Overwrite),
        None if args.has("--spider") => answer,
        None => {
            let files: Vec<&str> = args.operands.iter().map(|url| file_name(url)).collect();
            save(context, answer, args.value("-P --directory-prefix"), &files, Access::Append)
        }
    })
}

fn file_name(url: &str) -> &str {
    base_name(url.split(['?', marks::QUESTION]).next().unwrap_or(url))
}

/// Writes an answer to files, and gives what is left for the output.
fn save(
    context: &mut dyn Context,
    answer: Word,
    folder: Option<&str>,
    files: &[&str],
    access: Access,
) -> Word {
    for file in files.iter().filter(|file| **file != "-") {
        context.write(
            access,
            &folder.map_or_else(|| file.to_string(), |folder| format!("{folder}/{file}")),
            &answer,
        );
    }
    if files.is_empty() || files.contains(&"-") { answer } else { Word::unknown() }
}

/// HTTPie and other clients that take one address, perhaps after a method.
pub fn client(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(
        call.words,
        "-a= -A= -o= -d= -H= -p= -proto= -import-path= --auth= --auth-type= --output= --session= --timeout= --print= --verify=",
    );
    let address = args.operands.iter().find(|word| {
        !listed("GET POST PUT PATCH DELETE HEAD OPTIONS", &word.to_ascii_uppercase())
    })?;
    context
        .files(Access::Read, args.after(1).iter().filter_map(|item| Some(item.split_once('@')?.1)));
    (!args.asks_for_help() && !args.has("--offline"))
        .then(|| request_all(context, [*address], call))
}

/// Programs whose first operand is a host.
pub fn connect(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_netcat = listed("nc ncat netcat", call.name);
    let args = if is_netcat {
        Args::gnu(call.words, "-w= -p= -s= -i= -q= -x= -X= -e= -c= -G= --listen")
    } else {
        Args::leading(call.words, SSH)
    };
    if args.operands.is_empty()
        || args.asks_for_help()
        || args.has(if is_netcat { "-l --listen -U -h" } else { "-V -G -Q" })
    {
        return None;
    }
    let answer = request_all(context, [args.first()].into_iter().chain(args.values("-J")), call);
    if call.name == "ssh" {
        let command = Args::leading(args.after(1), SSH).operands.join(" ");
        let is_here = host_of(args.first()).is_some_and(|host| is_loopback(&host));
        let argv = if command.is_empty() { vec!["sh"] } else { vec!["sh", "-c", &command] };
        let output = context.in_child(|context| {
            if !is_here {
                let elsewhere = crate::effects::context::Frame::Container(Vec::new());
                return context.within(elsewhere, |context| context.run(&argv, call.stdin));
            }
            let home = context.variable("HOME");
            context.enter(&home);
            context.run(&argv, call.stdin)
        });
        return Some(answer + &output);
    }
    Some(answer)
}

pub fn socat(context: &mut dyn Context, call: Call) -> Option<Word> {
    let hosts = call.words.iter().filter_map(|word| {
        let (kind, address) = word.split_once(':')?;
        let kind = kind.to_ascii_lowercase();
        (["tcp", "udp", "ssl", "openssl", "socks", "proxy"]
            .iter()
            .any(|known| kind.starts_with(known))
            && !kind.contains("-l")
            && !kind.contains("recv"))
        .then_some(address)
    });
    Some(request_all(context, hosts, call)).filter(|answer| !answer.is_empty())
}

/// `scp` and `rsync`.
pub fn copy(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_rsync = call.name == "rsync";
    let args =
        Args::gnu(call.words, if is_rsync { RSYNC } else { "-P= -i= -o= -F= -c= -l= -S= -J=" });
    let (destination, sources) = args.operands.split_last()?;
    if args.asks_for_help() || (is_rsync && args.has("-n --dry-run")) {
        return None;
    }
    let remotes = args.operands.iter().copied().filter(|location| is_remote(location));
    request_all(context, remotes, call);
    let local: Vec<&str> = sources.iter().copied().filter(|source| !is_remote(source)).collect();
    context.files(Access::Read, &local);
    context.files(Access::Move, local.iter().filter(|_| args.has("--remove-source-files")));
    if destination.starts_with(marks::is_opaque) {
        context
            .act(Act::Unreadable, format!("the destination of {} cannot be worked out", call.name));
    }
    for source in sources.iter().filter(|_| !is_remote(destination)) {
        let is_contents = source.ends_with('/') || source.ends_with("/.");
        let into_folder = !is_contents
            && (destination.ends_with('/')
                || context.is_folder(destination)
                || context.is_folder(source));
        let target = if into_folder {
            format!("{destination}/{}", base_name(source.rsplit(':').next()?))
        } else {
            destination.to_string()
        };
        if call.words.iter().any(|word| word.starts_with("--del")) {
            let spares_some = args.has("--exclude --exclude-from --filter -f");
            context.file(
                Access::DeleteTree,
                &format!("{target}/{}", if spares_some { BELOW } else { "" }),
            );
        } else {
            context.file(
                Access::Overwrite,
                &if is_contents { format!("{target}/{BELOW}") } else { target },
            );
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_where_the_request_really_goes() {
        for (address, host) in [
            ("http://localhost:x@example.com/", "example.com"),
            ("http://[::1]:5173/", "::1"),
            ("localhost:3000/go?to=https://example.com", "localhost"),
            ("HTTPS://Example.COM./a@b", "example.com"),
            ("http://example.com#@localhost", "example.com"),
            ("git@git.example.com:acme/app.git", "git.example.com"),
            (":8000/health", "localhost"),
        ] {
            assert_eq!(host_of(address).as_deref(), Some(host), "{address}");
        }
        assert_eq!(host_of(&format!("http://localhost{UNKNOWN}")), None);
    }
}
