//! What the library calls of the four languages do.

use super::Language;
use super::expressions::{Reader, Value};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::context::Invocation;
use crate::effects::marks::{self, BELOW, NAME, UNKNOWN};
use crate::effects::programs::request;
use crate::effects::{Access, Act};

#[derive(Clone, Copy)]
pub enum Does {
    File(Access),
    /// Reads or moves its first argument onto its second.
    Carry(Access),
    Open,
    Fetch,
    Spawn,
    Print,
    Evaluate,
    ChangeFolder,
    JoinPaths,
    /// Gives its first argument back, as far as paths go.
    Same,
    Home,
    Glob,
    ListFolder,
    Temporary,
    Variable,
    Require,
}

/// Dotted names, as wildcards. A leading `*` stands for any module or object.
const CALLS: &[(&str, Does)] = &[
    (
        "*rmtree *remove_tree *rmSync *rmdirSync fs.rm *promises.rm fs.rmdir *rimraf* fs.remove* fs.emptyDir* Deno.remove* \
      FileUtils.rm_r* FileUtils.remove_dir FileUtils.remove_entry* os.removedirs",
        Does::File(Access::DeleteTree),
    ),
    (
        "os.remove os.unlink os.rmdir unlink *unlinkSync fs.unlink *promises.unlink File.delete File.unlink FileUtils.rm \
      FileUtils.rm_f FileUtils.remove",
        Does::File(Access::Delete),
    ),
    (
        "*writeFile *writeFileSync *writeTextFile* *createWriteStream *truncateSync os.truncate File.write IO.write \
      File.binwrite Bun.write",
        Does::File(Access::Overwrite),
    ),
    ("*appendFile *appendFileSync", Does::File(Access::Append)),
    (
        "*readFile *readFileSync *readTextFile* *createReadStream File.read File.readlines File.foreach File.binread IO.read \
      IO.readlines Bun.file *dotenv_values",
        Does::File(Access::Read),
    ),
    ("os.chmod os.chown *chmodSync File.chmod", Does::File(Access::Permissions)),
    ("shutil.copy* *copyFile *copyFileSync *cpSync FileUtils.cp*", Does::Carry(Access::Read)),
    (
        "shutil.move os.rename os.replace rename *renameSync fs.rename *promises.rename File.rename FileUtils.mv",
        Does::Carry(Access::Move),
    ),
    ("open io.open codecs.open File.open File.new *openSync", Does::Open),
    (
        "*urlopen *urlretrieve requests.get requests.post requests.put requests.patch requests.delete requests.head \
      requests.request httpx.get httpx.post httpx.put httpx.patch httpx.delete httpx.stream httpx.request fetch axios axios.* \
      http.get http.request https.get https.request *HTTPConnection *HTTPSConnection socket.create_connection \
      socket.socket.connect requests.Session.* smtplib.SMTP* ftplib.FTP* net.connect WebSocket Net.HTTP.* URI.open \
      HTTP.Tiny.*.* LWP.*.get LWP.*.post getstore getprint",
        Does::Fetch,
    ),
    (
        "os.system os.popen os.exec* subprocess.run subprocess.call subprocess.check_* subprocess.Popen subprocess.get*output \
      *execSync *execFileSync *spawnSync child_process.* system spawn IO.popen Open3.* pty.spawn pexpect.*",
        Does::Spawn,
    ),
    ("print pprint* console.* sys.stdout.write process.stdout.write puts say p", Does::Print),
    ("exec eval", Does::Evaluate),
    ("os.chdir process.chdir Dir.chdir chdir", Does::ChangeFolder),
    (
        "os.path.join path.join path.resolve File.join Path pathlib.Path Pathname Pathname.new os.getcwd process.cwd *Path.cwd",
        Does::JoinPaths,
    ),
    (
        "os.path.expanduser os.path.expandvars os.path.abspath os.path.realpath File.expand_path str list sorted dict URI \
      URI.parse URL *request.Request json.dumps JSON.stringify",
        Does::Same,
    ),
    ("*Path.home os.homedir", Does::Home),
    ("glob glob.glob glob.iglob *globSync Dir.glob", Does::Glob),
    ("os.listdir *readdirSync", Does::ListFolder),
    ("tempfile.* os.tmpdir *mkdtempSync Dir.mktmpdir", Does::Temporary),
    ("os.getenv os.environ.get ENV.fetch Deno.env.get", Does::Variable),
    ("require", Does::Require),
];

impl Reader<'_> {
    pub(super) fn call(&mut self, name: &str, receiver: &Value, all: &[Value]) -> Value {
        let positional: Vec<&Value> = all
            .iter()
            .filter(|value| value.key.is_empty() || listed("url file path args", &value.key))
            .collect();
        let unknown = Value::default();
        let (first, second) = (
            positional.first().copied().unwrap_or(&unknown),
            positional.get(1).copied().unwrap_or(&unknown),
        );
        let method = name.rsplit('.').next().unwrap_or_default();
        if receiver.is_path
            && let Some(value) = self.path_method(method, receiver.as_str(), first)
        {
            return value;
        }
        if name.ends_with("load_dotenv") || name == "dotenv.config" {
            self.context.load_variables(first.text.as_deref().unwrap_or(".env"));
        }
        let look_up =
            || CALLS.iter().find(|(names, _)| any_wildcard(names, name)).map(|(_, does)| *does);
        let Some(does) = *self.known_calls.entry(name.to_owned()).or_insert_with(look_up) else {
            let inputs: String = [receiver]
                .into_iter()
                .chain(all)
                .map(Value::as_str)
                .filter(|text| !text.is_ascii() && *text != UNKNOWN)
                .collect();
            let text = Some(marks::derived(&inputs)).filter(|text| {
                !text.is_unknown() && !listed("len bool Boolean keys key length", method)
            });
            return Value { text: text.as_deref().map(Into::into), ..Value::named(name) };
        };
        match does {
            Does::File(access) => self.context.files(access, first.each()),
            Does::Carry(access) => {
                _ = self.context.run(
                    &[
                        if access == Access::Move { "mv" } else { "cp" },
                        "--",
                        first.as_str(),
                        second.as_str(),
                    ],
                    None,
                )
            }
            Does::Open => self.open(&positional, all),
            Does::Fetch => {
                let sent: String = all.iter().flat_map(Value::each).collect();
                let field = || {
                    all.iter()
                        .chain(&*first.items)
                        .find(|field| listed("host hostname", &field.key))
                };
                let address = field().or(first.items.first()).unwrap_or(
                    if method == "request" && name.contains("requests") { second } else { first },
                );
                return Value::text(request(self.context, address.as_str(), &sent));
            }
            Does::Evaluate
                if matches!(self.language, Language::Python | Language::JavaScript)
                    || name == "eval" =>
            {
                if first.as_str().contains(marks::DOWNLOADED) {
                    self.context.act(Act::RunDownload, "");
                }
            }
            Does::Spawn | Does::Evaluate => return self.spawn(&positional, all),
            Does::Print => {
                self.output +=
                    &all.iter().flat_map(Value::each).map(marks::derived).collect::<marks::Word>()
            }
            Does::ChangeFolder => self.context.enter(first.as_str()),
            Does::JoinPaths => {
                return Value::path(joined(positional.iter().map(|part| part.as_str())));
            }
            Does::Same => {
                return first.text.as_deref().map_or_else(
                    || first.clone(),
                    |text| Value { is_path: first.is_path, ..Value::text(self.with_home(text)) },
                );
            }
            Does::Home => return Value::path(self.context.variable("HOME")),
            Does::Glob => return Value::text(marks::globbed(&self.with_home(first.as_str()))),
            Does::ListFolder => return Value::text(marks::STAR.to_string()),
            Does::Temporary => return Value::path(format!("/tmp/tmp{NAME}")),
            Does::Variable => return Value::text(self.context.variable(first.as_str())),
            Does::Require => {
                return Value::named(
                    &first
                        .as_str()
                        .trim_start_matches("node:")
                        .replace("fs-extra", "fs")
                        .replace('/', "."),
                );
            }
        }
        Value::default()
    }

    fn path_method(&mut self, method: &str, path: &str, first: &Value) -> Option<Value> {
        match method {
            "unlink" | "rmdir" | "delete" => self.context.file(Access::Delete, path),
            "rmtree" => self.context.file(Access::DeleteTree, path),
            "write_text" | "write_bytes" | "write" => self.context.file(Access::Overwrite, path),
            "read_text" | "read_bytes" | "read" => self.context.file(Access::Read, path),
            "open" => self.context.file(access_of_mode(first.text.as_deref().unwrap_or("r")), path),
            "rename" => _ = self.context.run(&["mv", "--", path, first.as_str()], None),
            "expanduser" | "resolve" | "absolute" => {
                return Some(Value::path(self.with_home(path)));
            }
            "joinpath" => return Some(Value::path(joined([path, first.as_str()]))),
            "glob" => {
                return Some(Value::path(format!("{path}/{}", marks::globbed(first.as_str()))));
            }
            "rglob" => {
                return Some(Value::path(format!(
                    "{path}/{BELOW}/{}",
                    marks::globbed(first.as_str())
                )));
            }
            "iterdir" => return Some(Value::path(format!("{path}/{}", marks::STAR))),
            _ => return None,
        }
        Some(Value::default())
    }

    fn open(&mut self, positional: &[&Value], all: &[Value]) {
        let text = |at: usize| positional.get(at).map(|value| value.as_str());
        let (mode, path) = match (self.language, text(1), text(2)) {
            (Language::Perl, Some(mode), Some(path)) => (mode, path),
            (Language::Perl, Some(both), None) => {
                both.split_at(both.len() - both.trim_start_matches(['<', '>', '+', ' ']).len())
            }
            (_, mode, _) => (
                all.iter()
                    .find(|value| value.key == "mode")
                    .map(Value::as_str)
                    .or(mode)
                    .unwrap_or("r"),
                text(0).unwrap_or(UNKNOWN),
            ),
        };
        self.context.file(access_of_mode(mode), path);
    }

    fn spawn(&mut self, positional: &[&Value], all: &[Value]) -> Value {
        let options = all.iter().chain(all.iter().flat_map(|value| &*value.items));
        let folder =
            options.filter(|option| listed("cwd chdir", &option.key)).map(Value::as_str).next();
        let is_word = |value: &&&Value| {
            value.text.is_some() || value.items.first().is_some_and(|item| item.key.is_empty())
        };
        let argv: Vec<&str> =
            positional.iter().take_while(is_word).flat_map(|value| value.each()).collect();
        let output = self.context.in_child(|context| {
            folder.into_iter().for_each(|folder| context.enter(folder));
            match argv.as_slice() {
                [line] => {
                    context.shell(line, Invocation { stdin: Some(""), ..Invocation::default() })
                }
                argv => context.run(argv, Some("")),
            }
        });
        self.output += &marks::derived(&output);
        Value::default()
    }

    fn with_home(&mut self, path: &str) -> String {
        let rest = ["~", "$HOME"].into_iter().find_map(|home| path.strip_prefix(home));
        rest.map_or_else(
            || path.to_owned(),
            |rest| self.context.variable("HOME").to_string() + rest,
        )
    }
}

fn access_of_mode(mode: &str) -> Access {
    match mode {
        _ if mode.contains(['a', 'x']) || mode.contains(">>") => Access::Append,
        _ if mode.contains(['w', '>', '+']) => Access::Overwrite,
        _ => Access::Read,
    }
}

/// Joins the parts of a path. An absolute part starts afresh.
pub fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let join = |path: String, part: &str| {
        if part.starts_with('/') || path.is_empty() {
            part.to_owned()
        } else {
            format!("{path}/{part}")
        }
    };
    Some(parts.into_iter().fold(String::new(), join))
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| ".".to_owned())
}
