//! Programs that show their files or their input. `cat` and `grep` have functions of their own.

pub struct Reader {
    pub names: &'static str,
    /// The options that take a value, as `Args` reads them.
    pub options: &'static str,
    /// How many operands come before the files, such as a pattern or a program.
    pub leading: usize,
    /// Options with which it rewrites its files and shows nothing.
    pub in_place: &'static str,
    /// Options whose value is a file that it writes.
    pub writes: &'static str,
    pub output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// Some of the input's lines, unchanged.
    Lines,
    /// Something made from the input.
    Derived,
    /// The input in or out of an encoding.
    Encoded,
    /// Nothing that gives the input away.
    Nothing,
}

const DERIVES: Reader = Reader {
    names: "",
    options: "",
    leading: 0,
    in_place: "",
    writes: "",
    output: Output::Derived,
};

pub const READERS: &[Reader] = &[
    Reader {
        names: "head tail",
        options: "-n= -c= --lines= --bytes=",
        output: Output::Lines,
        ..DERIVES
    },
    Reader {
        names: "sort",
        options: "-k= -t= -o= -S= --key= --output=",
        writes: "-o --output",
        output: Output::Lines,
        ..DERIVES
    },
    Reader {
        names: "less more most bat batcat tac uniq shuf view zcat",
        output: Output::Lines,
        ..DERIVES
    },
    Reader {
        names: "sed",
        options: "-e= -f= -i? -I? --expression= --file= --in-place?",
        leading: 1,
        in_place: "-i -I --in-place",
        ..DERIVES
    },
    Reader {
        names: "awk gawk mawk",
        options: "-F= -v= -f= -i=",
        leading: 1,
        in_place: "-i=inplace",
        ..DERIVES
    },
    Reader {
        names: "jq",
        options: "-f --arg== --argjson== --slurpfile== --rawfile== --indent=",
        leading: 1,
        ..DERIVES
    },
    Reader {
        names: "yq",
        options: "-o= -p= --inplace",
        leading: 1,
        in_place: "-i --inplace",
        ..DERIVES
    },
    Reader { names: "sd", leading: 2, ..DERIVES },
    Reader { names: "cut", options: "-d= -f= -c= -b= --delimiter= --fields=", ..DERIVES },
    Reader {
        names: "diff sdiff colordiff delta",
        options: "-x= -I= -U= --exclude= --label=",
        ..DERIVES
    },
    Reader {
        names: "base64 base32 xxd",
        options: "-w= -l= -o= --decode",
        writes: "-o",
        output: Output::Encoded,
        ..DERIVES
    },
    Reader {
        names: "nl od hexdump hd strings rev fold fmt pr paste join comm column expand iconv json.tool envsubst",
        ..DERIVES
    },
    Reader { names: "pbcopy xclip xsel wl-copy", ..DERIVES },
    Reader { names: "tr", leading: 2, ..DERIVES },
    Reader { names: "md5sum sha1sum sha256sum shasum cmp", output: Output::Nothing, ..DERIVES },
];
