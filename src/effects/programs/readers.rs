//! Programs that show what is in their files or their input.

use super::network::intent_of_socket;
use super::tables::{self, Output, Reader};
use super::verbs::holds_any;
use super::{Args, Call, filters, request};
use crate::base::text::listed;
use crate::effects::Access;
use crate::effects::code::awk;
use crate::effects::content::{Filter, View};
use crate::effects::context::Context;
use crate::effects::marks::{self, DECODED, DOWNLOADED, ENVIRONMENT, SECRET, UNKNOWN, Word};
use crate::effects::secrets::Excerpt;

/// Prints a view of `files`, or else of the input. Only what this command wrote itself is looked
/// at.
pub fn input(context: &mut dyn Context, files: &[&str], stdin: Option<&str>, view: &View) -> Word {
    let mut text = if files.is_empty() || files.contains(&"-") {
        Word::from(stdin.unwrap_or(UNKNOWN))
    } else {
        Word::default()
    };
    for file in files.iter().filter(|file| **file != "-") {
        for place in context.places(file, Access::Read) {
            text += &context.written(&place.path).map_or_else(Word::unknown, marks::derived);
            context.show(place, view.clone());
        }
    }
    let lists_secrets = text.contains(ENVIRONMENT) || text.contains(SECRET);
    if lists_secrets && !Excerpt::of_unknown_variables().shows_secret(&view.filters) {
        return Word::unknown();
    }
    text
}

/// `cat` prints its files as they are, so their content is followed where that is known.
pub fn cat(context: &mut dyn Context, call: Call) -> Option<Word> {
    let mut files = Args::gnu(call.words, "").operands;
    if files.is_empty() {
        files.push("-");
    }
    let has_options = files.len() < call.words.len();
    let view = View::through(if has_options { vec![Filter::Opaque] } else { Vec::new() });
    let mut output = Word::default();
    for file in files {
        match file {
            "-" => output += call.stdin.unwrap_or(UNKNOWN),
            _ => output += &context.read_as(file, Some(&view)),
        }
    }
    Some(output)
}

/// A program with a reader's row in the tables.
pub fn filter(context: &mut dyn Context, call: Call) -> Option<Word> {
    let reader = tables::program(call.name)?.reader?;
    let args = Args::gnu(&without_backup_suffix(call.words), reader.options);
    let files = args.after(operands_before_files(reader, call.name, &args));
    context.files(Access::Overwrite, args.values(reader.writes));
    if holds_any(reader.in_place, &args) || (call.name == "sd" && !args.has("-p --preview")) {
        let script: Vec<&str> =
            call.words.iter().filter(|word| !files.contains(word)).copied().collect();
        for file in files {
            context.add_text(Access::Overwrite, file, &script.join("\n"));
        }
        return Some(marks::derived(call.stdin.unwrap_or_default()));
    }
    if reader.output == Output::Nothing {
        return Some(Word::unknown());
    }
    if call.name == "jq" && args.has("-n --null-input") && listed("env $ENV", args.first()) {
        return Some(ENVIRONMENT.into());
    }
    if call.name.ends_with("awk") {
        awk(context, args.first());
    }
    let view = View::through(filters::of_reader(call.name, &args, call.words));
    let input = input(context, files, call.stdin, &view);
    Some(match reader.output {
        Output::Lines => input,
        Output::Encoded if args.has("-d -D -r --decode") && !input.contains(DOWNLOADED) => {
            DECODED.into()
        }
        _ => marks::derived(&input),
    })
}

/// BSD sed takes the suffix for backups as a word of its own.
fn without_backup_suffix<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    let mut previous = "";
    for &word in words {
        if !(previous == "-i" && matches!(word, "" | ".bak")) {
            kept.push(word);
        }
        previous = word;
    }
    kept
}

fn operands_before_files(reader: &Reader, name: &str, args: &Args) -> usize {
    if name == "yq" && listed("e eval", args.first()) {
        2
    } else if args.has("-e -f --expression --file --from-file") {
        // An option gives the script.
        0
    } else {
        reader.leading
    }
}

/// What a reader does to its input. `None` for any other program, and for the clipboard's.
pub fn filters_of_input(call: Call) -> Option<Vec<Filter>> {
    let reader = tables::program(call.name)?.reader?;
    if reader.output == Output::Nothing {
        return Some(vec![Filter::Nothing]);
    }
    if listed("pbcopy xclip xsel wl-copy", call.name) {
        return None;
    }
    Some(filters::of_reader(call.name, &Args::gnu(call.words, reader.options), call.words))
}

/// `openssl` shows a key that it converts, unless it is asked for the public part alone.
pub fn openssl(context: &mut dyn Context, call: Call) -> Option<Word> {
    const OPTIONS: &str = "-in= -out= -keyout= -connect= -key= -subj= -days= -newkey= -servername=";
    let args = Args::exact(call.words, OPTIONS);
    let verb = args.first();
    let passes_input_on =
        listed("rsa ec pkey pkcs8 pkcs12 base64 enc", verb) && !args.has("-pubout -noout -pubin");
    let describes_key = listed("rsa ec pkey", verb) && args.has("-text");
    if passes_input_on || describes_key {
        context.files(Access::Read, args.values("-in"));
    }
    context.files(Access::Overwrite, args.values("-out -keyout"));
    for address in args.values("-connect") {
        request(context, address, "", intent_of_socket(call.stdin));
    }
    Some(match call.stdin {
        _ if verb == "rand" => marks::NAME.into(),
        Some(input) if passes_input_on => marks::derived(input),
        _ => Word::unknown(),
    })
}
