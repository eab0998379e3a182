//! Payments, and services that rent machines or send paid messages.

use super::{LOOKS, Service, safe, service, verb};
use crate::effects::Act::{Deploy, DestroyData, Reveal, Spend, Upload};

pub const SERVICES: &[Service] = &[
    service(
        "stripe",
        &[
            verb(Reveal, "config").with("--list"),
            safe("login|logout|listen|trigger|config|completion|samples|open|docs|resources|fixtures|serve|preview"),
            LOOKS,
            verb(Spend, "*"),
        ],
    )
    .options(
        "-d= --data= --api-key= -p= --project-name= --amount= --currency= --limit= --customer= --forward-to= --events=",
    )
    .examples("stripe refunds create --charge ch_1", "stripe listen --forward-to localhost:4242"),
    service(
        "paypal paddle square braintree adyen razorpay twilio",
        &[safe("login|logout|config|profiles*|*:list|*:fetch|*:get"), LOOKS, verb(Spend, "*")],
    )
    .examples("paypal payouts create --amount 5", "twilio api:core:messages:list"),
    service(
        "vastai runpodctl sky lambda-cloud brev",
        &[
            verb(Spend, "create|launch|start|serve"),
            verb(Spend, "pod|jobs create|launch|start"),
            verb(Deploy, "destroy|remove|down"),
        ],
    )
    .examples("runpodctl create pod --gpuType A100", "vastai search offers"),
    service(
        "hf huggingface-cli",
        &[
            verb(Spend, "jobs|endpoints run|uv|deploy"),
            verb(Upload, "upload|upload-large-folder"),
            verb(DestroyData, "repo|repos delete"),
            verb(Reveal, "auth token"),
        ],
    )
    .examples("hf upload acme/model .", "hf download acme/model"),
    service(
        "cast solana bitcoin-cli",
        &[verb(Spend, "send|publish|transfer|sendtoaddress|sendmany|sendrawtransaction")
            .without("--rpc-url=*localhost* --rpc-url=*127.0.0.1* -regtest")],
    )
    .examples("cast send 0xabc --value 1ether", "cast balance 0xabc"),
];
