//! `curl`, `wget` and other programs that fetch from or send to a URL.

use super::network::request_all;
use super::{Args, Call, base_name};
use crate::base::text::listed;
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};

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
    --parallel-max= --netrc --get --head";
/// The options of `curl` whose value may name a file to send, after `@` or `<`.
const CURL_DATA: &str =
    "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header";
const WGET_OPTIONS: &str = "-O= -o= -a= -P= -T= -t= -U= -i= -e= -w= -l= -A= -R= -D= -x= -s= -d? \
    --output-document= --output-file= --directory-prefix= --header= --timeout= --tries= \
    --user-agent= --post-data= --post-file= --body-data= --body-file= --method= --user= \
    --password= --input-file= --wait= --waitretry=";
const CLIENT_OPTIONS: &str = "-a= -A= -o= -d= -H= -p= -proto= -import-path= --auth= --auth-type= \
    --output= --session= --timeout= --print= --verify=";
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
    let answer = request_all(context, reached_by_curl(&args, &urls), call);

    let records = args.values("-D -c --dump-header --cookie-jar");
    context.files(Access::Overwrite, records.filter(is_file));
    let mut files: Vec<&str> = args.values("-o --output").collect();
    if args.has("-O --remote-name") {
        files.extend(urls.iter().map(|url| file_name(url)));
    }
    Some(save(context, answer, args.value("--output-dir"), &files, Access::Overwrite))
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
    let answer = request_all(context, addresses, call);
    Some(match args.value("-O --output-document") {
        Some(file) => save(context, answer, None, &[file], Access::Overwrite),
        None if args.has("--spider") => answer,
        None => {
            let files: Vec<&str> = args.operands.iter().map(|url| file_name(url)).collect();
            save(context, answer, args.value("-P --directory-prefix"), &files, Access::Append)
        }
    })
}

/// HTTPie and other clients that take one address, perhaps after a method.
pub fn client(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, CLIENT_OPTIONS);
    let address = args.operands.iter().find(|word| !listed(METHODS, &word.to_ascii_uppercase()))?;
    let attachments = args.after(1).iter().filter_map(|item| item.split_once('@'));
    context.files(Access::Read, attachments.map(|(_, file)| file));
    if args.asks_for_help() || args.has("--offline") {
        return None;
    }
    Some(request_all(context, [*address], call))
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
