//! `curl`, `wget` and other programs that fetch from or send to a URL.

use super::network::request_all;
use super::{Args, Call, base_name};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::secrets::carries_credentials;
use crate::effects::{Access, Intent};

const CURL_OPTIONS: &str = "-o= -d= -H= -X= -u= -A= -b= -c= -e= -F= -m= -w= -T= -x= -K= -r= -D= \
    -E= -C= -U= -Y= -y= -z= -Q= --url= --output= --output-dir= --data= --data-raw= \
    --data-binary= --data-ascii= --data-urlencode= --json= --form= --form-string= --header= \
    --request= --user= --user-agent= --cookie= --cookie-jar= --referer= --max-time= \
    --connect-timeout= --write-out= --upload-file= --proxy= --socks5= --socks5-hostname= \
    --noproxy= --config= --range= --dump-header= --cert= --key= --cacert= --capath= --retry= \
    --retry-delay= --retry-max-time= --max-redirs= --proto= --proto-redir= --resolve= \
    --connect-to= --unix-socket= --limit-rate= --interface= --oauth2-bearer= --aws-sigv4= \
    --url-query= --max-filesize= --keepalive-time= --speed-limit= --speed-time= --trace= \
    --trace-ascii= --stderr= --continue-at= --proxy-user= --netrc-file= --ciphers= --tls-max= \
    --parallel-max= --quote= --mail-from= --mail-rcpt= --variable= --netrc --get --head";
/// The options of `curl` whose value may name a file to send, after `@` or `<`.
const CURL_DATA: &str =
    "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header";
/// The options of `curl` that give a body, or with `--get` a query.
const CURL_FIELDS: &str = "-d --data --data-raw --data-binary --data-ascii --data-urlencode";
/// The other options with which `curl` may send something, whatever the method.
const CURL_SENDING: &str = "-F -T -Q -K --json --form --form-string --upload-file --quote \
    --config --mail-rcpt --variable";
const CURL_LOGINS: &str = "-u -b -n -E --user --cookie --netrc --netrc-file --netrc-optional \
    --cert --oauth2-bearer --aws-sigv4 --negotiate";
/// Headers that say only in which form the answer is wanted.
const PLAIN_HEADERS: &str = "accept accept-* user-agent content-type cache-control pragma range \
    if-* referer origin x-github-api-version";
const WGET_OPTIONS: &str = "-O= -o= -a= -P= -T= -t= -U= -i= -e= -w= -l= -A= -R= -D= -x= -s= -d? \
    --output-document= --output-file= --directory-prefix= --header= --timeout= --tries= \
    --user-agent= --post-data= --post-file= --body-data= --body-file= --method= --user= \
    --password= --input-file= --wait= --waitretry= --http-user= --http-password= \
    --load-cookies= --certificate=";
const CLIENT_OPTIONS: &str = "-a= -A= -o= -d= -H= -p= -proto= -import-path= --auth= --auth-type= \
    --output= --session= --timeout= --print= --verify= --raw=";
const METHODS: &str = "GET POST PUT PATCH DELETE HEAD OPTIONS";

/// `curl` reads the files that it sends, and writes its answer to files or to its output.
pub fn curl(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, CURL_OPTIONS);
    if args.asks_for_help() || args.has("-V -h") {
        return None;
    }
    let attached = args.values(CURL_DATA).filter_map(attached_file);
    context.files(Access::Read, attached.chain(args.values("-T --upload-file")).filter(is_file));

    let mut urls = args.operands.clone();
    urls.extend(args.values("--url"));
    let answer = request_all(context, reached_by_curl(&args, &urls), call, intent_of_curl(&args));

    let records = args.values("-D -c --dump-header --cookie-jar");
    context.files(Access::Overwrite, records.filter(is_file));
    let mut files: Vec<&str> = args.values("-o --output").collect();
    if args.has("-O --remote-name") {
        files.extend(urls.iter().map(|url| file_name(url)));
    }
    Some(save(context, answer, args.value("--output-dir"), &files, Access::Overwrite))
}

fn intent_of_curl(args: &Args) -> Intent {
    let has_body = args.has(CURL_FIELDS) && !args.has("-G --get");
    let attaches = args.values(CURL_DATA).chain(args.values("--url-query")).any(is_attachment);
    if has_body || attaches || args.has(CURL_SENDING) {
        return Intent::Change;
    }
    let mut texts =
        args.values(CURL_FIELDS).chain(args.values("-A -e --user-agent --referer --url-query"));
    let is_anonymous = !args.has(CURL_LOGINS)
        && args.values("-H --header").all(is_plain_header)
        && texts.all(is_plain_field);
    intent_of(args.value("-X --request"), is_anonymous)
}

/// The intent of a request that has no body.
fn intent_of(method: Option<&str>, is_anonymous: bool) -> Intent {
    let least = if is_anonymous { Intent::Browse } else { Intent::Read };
    Intent::of_method(method.unwrap_or("GET")).max(least)
}

/// Whether a value is `@file` or `name@file`, as `--data-urlencode` takes it.
fn is_attachment(value: &str) -> bool {
    value.split_once('@').is_some_and(|(name, _)| !name.contains(['=', ':']))
}

fn is_plain_header(header: &str) -> bool {
    let name = header.split(':').next().unwrap_or_default().to_ascii_lowercase();
    marks::is_known(header) && any_wildcard(PLAIN_HEADERS, &name)
}

fn is_plain_field(field: &str) -> bool {
    marks::is_known(field) && !carries_credentials(&format!("/?{field}"))
}

/// The file in `@file`, `name=@file;type=text/plain` or `name=<file`.
fn attached_file(value: &str) -> Option<&str> {
    let (name, file) = value.split_once(['@', '<'])?;
    if !name.is_empty() && !name.ends_with('=') {
        return None;
    }
    file.split(';').next()
}

/// The addresses that `curl` connects to, which options may make other than its URLs'.
fn reached_by_curl<'a>(args: &Args<'a>, urls: &[&'a str]) -> Vec<&'a str> {
    let mut addresses = Vec::new();
    if !args.has("--unix-socket --resolve") {
        addresses.extend(urls);
    }
    addresses.extend(args.values("-x --proxy --socks5 --socks5-hostname"));
    // Both take `HOST:PORT:OTHER…`.
    let routes = args.values("--resolve --connect-to");
    addresses.extend(routes.filter_map(|route| route.split(':').nth(2)));
    if args.has("-K --config") {
        addresses.push(UNKNOWN);
    }
    addresses
}

/// `wget` and `aria2c` save each answer under its URL's name, unless they are given one.
pub fn wget(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, WGET_OPTIONS);
    if args.asks_for_help() || args.has("-V -h") {
        return None;
    }
    context.files(Access::Read, args.values("--post-file --body-file"));
    let mut addresses = args.operands.clone();
    if args.has("-i --input-file") {
        addresses.push(UNKNOWN);
    }
    let answer = request_all(context, addresses, call, intent_of_wget(&args));
    Some(match args.value("-O --output-document") {
        Some(file) => save(context, answer, None, &[file], Access::Overwrite),
        None if args.has("--spider") => answer,
        None => {
            let files: Vec<&str> = args.operands.iter().map(|url| file_name(url)).collect();
            save(context, answer, args.value("-P --directory-prefix"), &files, Access::Append)
        }
    })
}

fn intent_of_wget(args: &Args) -> Intent {
    if args.has("--post-data --post-file --body-data --body-file") {
        return Intent::Change;
    }
    let logs_in =
        args.has("--user --password --http-user --http-password --load-cookies --certificate");
    let is_anonymous = !logs_in
        && args.values("--header").all(is_plain_header)
        && args.values("-U --user-agent").all(is_plain_field);
    intent_of(args.value("--method"), is_anonymous)
}

/// HTTPie and other clients that take one address, perhaps after a method.
pub fn client(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, CLIENT_OPTIONS);
    let method = args.operands.first().copied().filter(|word| is_method(word));
    let (address, items) = args.after(usize::from(method.is_some())).split_first()?;
    let attachments = items.iter().filter_map(|item| item.split_once('@'));
    context.files(Access::Read, attachments.map(|(_, file)| file));
    if args.asks_for_help() || args.has("--offline") {
        return None;
    }
    let sends = listed("websocat wscat grpcurl", call.name)
        || args.has("--raw -post_data -post")
        || (call.stdin.is_some_and(|input| !input.is_empty()) && !args.has("-I --ignore-stdin"))
        || items.iter().any(|item| is_body_item(item));
    let is_plain = |item: &&str| {
        is_plain_header(item) || (item.contains("==") && is_plain_field(&item.replace("==", "=")))
    };
    let is_anonymous = !args.has("-a --auth --session -auth") && items.iter().all(is_plain);
    let intent = if sends { Intent::Change } else { intent_of(method, is_anonymous) };
    Some(request_all(context, [*address], call, intent))
}

fn is_method(word: &str) -> bool {
    listed(METHODS, &word.to_ascii_uppercase())
}

/// Whether an item of HTTPie is data, and neither `Header:value` nor `parameter==value`.
fn is_body_item(item: &str) -> bool {
    let Some(at) = item.find([':', '=', '@']) else { return true };
    let separator = &item[at..];
    let is_header = separator.starts_with(':') && !separator.starts_with(":=");
    !(is_header || separator.starts_with("=="))
        || separator.trim_start_matches([':', '=']).starts_with('@')
}

/// A dash stands for the input or the output.
fn is_file(name: &&str) -> bool {
    *name != "-"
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
    for file in files.iter().copied().filter(is_file) {
        match folder {
            Some(folder) => context.write(access, &format!("{folder}/{file}"), &answer),
            None => context.write(access, file, &answer),
        }
    }
    if files.is_empty() || files.contains(&"-") { answer } else { Word::unknown() }
}
