//! The command lines of `gh` and `glab`.

use super::api::Request;
use super::workflows::{self, Field};
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};

const OPTIONS: &str = "-R= --repo= -X= --method= -f= -F= --field= --raw-field= --input= -H= \
    --header= -q= --jq= -t= --template= -p= --preview= --hostname= --cache= -r= --ref=";

/// Reports what a request to a forge's API, or the start of a workflow, would do.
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
        _ => {}
    }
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
