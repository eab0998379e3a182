//! Secret managers and key stores.

use super::{Service, safe, service, verb};
use crate::effects::Act::{Deploy, DestroyData, Reveal};

pub const SERVICES: &[Service] = &[
    service(
        "vault bao",
        &[
            verb(Reveal, "read|unwrap"),
            verb(Reveal, "kv get"),
            verb(Reveal, "print|token token|create"),
            verb(DestroyData, "kv delete|destroy"),
            verb(Deploy, "write|delete"),
            verb(Deploy, "kv put|patch"),
        ],
    )
    .examples("vault kv get secret/shop", "vault kv list secret/"),
    service(
        "op bw lpass pass gopass secret-tool keyring",
        &[
            verb(Reveal, "read|inject|show|get|export|lookup"),
            verb(Reveal, "item|document get"),
            verb(Reveal, "list items"),
            verb(Reveal, "*/*"),
        ],
    )
    .options("--vault= --account=")
    .examples("op read op://shop/db/password", "op vault list"),
    service(
        "doppler infisical chamber",
        &[
            safe("secrets").with("--only-names"),
            verb(Deploy, "secrets set|delete|upload"),
            verb(Reveal, "secrets|export|read|env"),
        ],
    )
    .options("-p= -c= --project= --config= --env=")
    .examples("doppler secrets download --no-file", "doppler run -- npm test"),
    service(
        "security",
        &[
            verb(Reveal, "find-generic-password|find-internet-password").with("-w -g"),
            verb(Reveal, "dump-keychain|export"),
        ],
    )
    .examples("security dump-keychain", "security find-identity -v"),
    service(
        "sops age ansible-vault",
        &[verb(Reveal, "").with("-d --decrypt"), verb(Reveal, "decrypt|view")],
    )
    .examples("sops -d secrets.enc.yaml", "sops --version"),
    service(
        "gpg gpg2",
        &[verb(Reveal, "")
            .with("--export-secret-keys --export-secret-key --export-secret-subkeys")],
    )
    .examples("gpg --export-secret-keys", "gpg --list-keys"),
];
