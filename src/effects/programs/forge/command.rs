//! The command lines of `gh` and `glab`.

use super::api::Request;
use super::reruns;
use super::workflows::{self, Field};
use crate::effects::Act;
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};

const OPTIONS: &str = "-R= --repo= -X= --method= -f= -F= --field= --raw-field= --input= -H= \
    --header= -q= --jq= -t= --template= -p= --preview= --hostname= --cache= -r= --ref= \
    -j= --job=";

/// Reports what a request to a forge's API, the start of a workflow or a new issue would do.
pub fn judge(context: &mut dyn Context, call: Call) {
    if !matches!(call.name, "gh" | "glab") {
        return;
    }
    let args = Args::exact(call.words, OPTIONS);
    if args.asks_for_help() {
        return;
    }
    match args.operands[..] {
        ["api", address, ..] => {
            let body = args.value("--input").map(|file| text_of(context, file, call));
            let fields = fields(context, &args, call, body.as_deref());
            let usual = if fields.is_empty() && body.is_none() { "GET" } else { "POST" };
            let method = args.value("-X --method").unwrap_or(usual);
            let method = method.trim_start_matches('=').to_ascii_uppercase();
            let has_unread_body = body.is_some_and(|body| Field::all_in(&body).is_none());
            Request::new(method, address, fields, has_unread_body).judge(context);
        }
        ["workflow", "run", workflow, ..] => {
            let body = if args.has("--json") { call.stdin } else { None };
            let inputs = fields(context, &args, call, body);
            workflows::judge(context, &marks::unglobbed(workflow), &inputs);
        }
        ["run", "list" | "ls", ..] => reruns::note_lookup(context, call),
        ["run", "rerun", ..] => {
            let run = args.after(2).first().copied().or(args.value("-j --job"));
            reruns::judge(context, run.unwrap_or_default());
        }
        ["issue", "create" | "new", ..] => {
            if let Some(repository) = args.value("-R --repo")
                && is_of_another_owner(context, repository)
            {
                let what = format!("{} issue create in {}", call.name, marks::shown(repository));
                context.act(Act::Upload, what);
            }
        }
        _ => {}
    }
}

/// Whether a repository's owner has none of the project's remotes. An issue there is mailed to
/// strangers at once, with all that it says about the project.
fn is_of_another_owner(context: &dyn Context, repository: &str) -> bool {
    if !marks::is_known(repository) {
        return false;
    }
    let Some(repo) = &context.world().repo else { return true };
    let remotes = repo.settings(r"^remote\..*\.url$");
    !remotes.iter().any(|(_, url)| owner_of(url).eq_ignore_ascii_case(owner_of(repository)))
}

/// The owner in `OWNER/NAME`, or in an address that ends so.
fn owner_of(repository: &str) -> &str {
    repository.trim_end_matches('/').rsplit(['/', ':']).nth(1).unwrap_or_default()
}

/// The fields that options give, and those of a body in JSON.
fn fields(context: &mut dyn Context, args: &Args, call: Call, body: Option<&str>) -> Vec<Field> {
    let mut fields = body.and_then(Field::all_in).unwrap_or_default();
    for field in args.values("-f -F --field --raw-field") {
        let (name, value) = field.split_once('=').unwrap_or((field, ""));
        let value = match value.strip_prefix('@') {
            Some(file) if name == "query" => text_of(context, file, call),
            _ => value.into(),
        };
        fields.push(Field::new(&marks::unglobbed(name), &value));
    }
    fields
}

fn text_of(context: &mut dyn Context, file: &str, call: Call) -> Word {
    if file == "-" {
        return call.stdin.map_or_else(Word::unknown, Word::from);
    }
    context.read(file)
}
