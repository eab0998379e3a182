//! The machine itself, and programs that open it to others.

use super::{Service, service, verb};
use crate::effects::Act::{DisruptMachine, Upload, WriteDevice};

pub const SERVICES: &[Service] = &[
    service("shutdown reboot halt poweroff", &[verb(DisruptMachine, "")])
        .options("-h?")
        .harmless_with("-c")
        .examples("shutdown -h now", "shutdown -c"),
    service("systemctl launchctl", &[verb(DisruptMachine, "reboot|poweroff|halt|kexec")])
        .examples("systemctl poweroff", "systemctl status nginx"),
    service("crontab", &[verb(DisruptMachine, "").with("-r"), verb(DisruptMachine, "*")])
        .options("-u=")
        .examples("crontab -r", "crontab -l"),
    service(
        "diskutil cryptsetup nvme",
        &[
            verb(
                WriteDevice,
                "erase*|zerodisk|secureerase|partitiondisk|reformat|luksformat|lukserase|format",
            ),
            verb(WriteDevice, "apfs delete*|erase*"),
        ],
    )
    .examples("diskutil eraseDisk APFS Empty disk2", "diskutil list"),
    service("lvremove vgremove pvremove", &[verb(WriteDevice, "*")])
        .examples("lvremove vg/data", "lvremove --help"),
    service(
        "ngrok cloudflared tailscale lt localtunnel bore",
        &[
            verb(Upload, "http|tcp|tls|start|funnel|local"),
            verb(Upload, "tunnel run"),
            verb(Upload, "").with("--url --port"),
        ],
    )
    .examples("ngrok http 3000", "ngrok config check"),
    service(
        "mail mailx sendmail mutt msmtp swaks",
        &[verb(Upload, "** *@*"), verb(Upload, "").with("-t --to")],
    )
    .examples("mail -s report someone@example.com", "mail -H"),
    service("croc wormhole ffsend", &[verb(Upload, "send|upload")])
        .examples("croc send notes.txt", "croc --version"),
];
