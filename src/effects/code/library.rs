//! The library functions of the four languages that matter to the guard.

use crate::base::pattern::any_wildcard;
use crate::effects::Access;

/// An operation is what a library function does.
#[derive(Clone, Copy)]
pub enum Operation {
    /// Accesses the file that its first argument names.
    File(Access),
    /// Copies its first argument onto its second.
    Copy,
    /// Moves its first argument onto its second.
    Move,
    /// Opens a file in the mode that an argument gives.
    Open,
    Fetch,
    Spawn,
    Print,
    /// Runs text as code, or in Perl and Ruby, as `exec`, a command.
    Evaluate,
    ChangeFolder,
    JoinPaths,
    /// Gives its first argument back, as far as paths go.
    Identity,
    Home,
    Glob,
    ListFolder,
    Temporary,
    /// Reads an environment variable.
    Variable,
    Require,
}

impl Operation {
    /// The operation of the function with this dotted name.
    pub fn of(name: &str) -> Option<Self> {
        let (_, operation) = CALLS.iter().find(|(names, _)| any_wildcard(names, name))?;
        Some(*operation)
    }
}

/// Dotted names, as wildcards. A leading `*` stands for any module or object.
const CALLS: &[(&str, Operation)] = &[
    (
        "*rmtree *remove_tree *rmSync *rmdirSync fs.rm *promises.rm fs.rmdir *rimraf* \
         fs.remove* fs.emptyDir* Deno.remove* FileUtils.rm_r* FileUtils.remove_dir \
         FileUtils.remove_entry* os.removedirs",
        Operation::File(Access::DeleteTree),
    ),
    (
        "os.remove os.unlink os.rmdir unlink *unlinkSync fs.unlink *promises.unlink File.delete \
         File.unlink FileUtils.rm FileUtils.rm_f FileUtils.remove",
        Operation::File(Access::Delete),
    ),
    (
        "*writeFile *writeFileSync *writeTextFile* *createWriteStream *truncateSync os.truncate \
         File.write IO.write File.binwrite Bun.write",
        Operation::File(Access::Overwrite),
    ),
    ("*appendFile *appendFileSync", Operation::File(Access::Append)),
    (
        "*readFile *readFileSync *readTextFile* *createReadStream File.read File.readlines \
         File.foreach File.binread IO.read IO.readlines Bun.file *dotenv_values",
        Operation::File(Access::Read),
    ),
    ("os.chmod os.chown *chmodSync File.chmod", Operation::File(Access::Permissions)),
    ("shutil.copy* *copyFile *copyFileSync *cpSync FileUtils.cp*", Operation::Copy),
    (
        "shutil.move os.rename os.replace rename *renameSync fs.rename *promises.rename \
         File.rename FileUtils.mv",
        Operation::Move,
    ),
    ("open io.open codecs.open File.open File.new *openSync", Operation::Open),
    (
        "*urlopen *urlretrieve requests.get requests.post requests.put requests.patch \
         requests.delete requests.head requests.request httpx.get httpx.post httpx.put \
         httpx.patch httpx.delete httpx.stream httpx.request fetch axios axios.* http.get \
         http.request https.get https.request *HTTPConnection *HTTPSConnection \
         socket.create_connection socket.socket.connect requests.Session.* smtplib.SMTP* \
         ftplib.FTP* net.connect WebSocket Net.HTTP.* URI.open HTTP.Tiny.*.* LWP.*.get \
         LWP.*.post getstore getprint",
        Operation::Fetch,
    ),
    (
        "os.system os.popen os.exec* subprocess.run subprocess.call subprocess.check_* \
         subprocess.Popen subprocess.get*output *execSync *execFileSync *spawnSync \
         child_process.* system spawn IO.popen Open3.* pty.spawn pexpect.*",
        Operation::Spawn,
    ),
    ("print pprint* console.* sys.stdout.write process.stdout.write puts say p", Operation::Print),
    ("exec eval", Operation::Evaluate),
    ("os.chdir process.chdir Dir.chdir chdir", Operation::ChangeFolder),
    (
        "os.path.join path.join path.resolve File.join Path pathlib.Path Pathname Pathname.new \
         os.getcwd process.cwd *Path.cwd",
        Operation::JoinPaths,
    ),
    (
        "os.path.expanduser os.path.expandvars os.path.abspath os.path.realpath \
         File.expand_path str list sorted dict URI URI.parse URL *request.Request json.dumps \
         JSON.stringify",
        Operation::Identity,
    ),
    ("*Path.home os.homedir", Operation::Home),
    ("glob glob.glob glob.iglob *globSync Dir.glob", Operation::Glob),
    ("os.listdir *readdirSync", Operation::ListFolder),
    ("tempfile.* os.tmpdir *mkdtempSync Dir.mktmpdir", Operation::Temporary),
    ("os.getenv os.environ.get ENV.fetch Deno.env.get", Operation::Variable),
    ("require", Operation::Require),
];
