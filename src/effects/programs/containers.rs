//! Commands that run in a container. Its files are not ours, except where a folder is mounted.

use std::path::{Path, PathBuf};

use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::Access;
use crate::effects::analysis::Analysis;
use crate::effects::shell::Scope;

const DOCKER: &str = "-H= -c= -f= -p= -l= --host= --context= --config= --file= --project-name= --project-directory= \
                      --profile= --env-file= --log-level=";
const RUN: &str = "-v= -e= -w= -u= -p= -l= -m= -h= --volume= --mount= --env= --env-file= --workdir= --user= --publish= \
    --name= --network= --net= --platform= --entrypoint= --label= --memory= --cpus= --gpus= --add-host= --restart= \
    --hostname= --cap-add= --cap-drop= --device= --tmpfs= --shm-size= --ulimit= --security-opt= --pull= --index= --link=";

impl Analysis<'_> {
    pub fn in_container(
        &mut self,
        mounts: Vec<(PathBuf, PathBuf)>,
        argv: &[&str],
        stdin: Option<&str>,
    ) -> String {
        self.contained(mounts, |analysis| analysis.run(argv, stdin))
    }

    fn contained(
        &mut self,
        mounts: Vec<(PathBuf, PathBuf)>,
        run: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = self.container.replace(mounts);
        let output = self.in_child(|analysis| {
            analysis.scope = Scope::new(Path::new("/container"));
            analysis.scope.export("HOME", "/container");
            run(analysis)
        });
        self.container = outer;
        output
    }
}

pub fn docker(analysis: &mut Analysis, call: Call) -> Option<String> {
    let mut global = Args::leading(call.words, DOCKER);
    if listed("compose container", global.first()) {
        global = Args::leading(global.after(1), DOCKER);
    }
    if global.first() == "config"
        && !global
            .after(1)
            .iter()
            .any(|word| listed("-q --quiet --services --no-interpolate", word))
    {
        analysis.files(Access::Read, global.values("--env-file"));
    }
    if !listed("exec run", global.first()) {
        return None;
    }
    let args = Args::leading(global.after(1), RUN);
    global
        .values("--env-file")
        .chain(args.values("--env-file"))
        .for_each(|file| _ = analysis.load_variables(file));
    let volumes = args
        .values("-v --volume")
        .filter_map(|volume| volume.split(':').next().zip(volume.split(':').nth(1)));
    let binds = args.values("--mount").filter_map(|mount| {
        let field = |names: &str| {
            mount
                .split(',')
                .filter_map(|field| field.split_once('='))
                .find(|(name, _)| listed(names, name))
        };
        Some((field("source src")?.1, field("target dst destination")?.1))
    });
    let folders = volumes.chain(binds).filter(|(here, _)| here.starts_with(['/', '.']));
    let mounts =
        folders.filter_map(|(here, inside)| Some((inside.into(), analysis.exact(here)?))).collect();
    let argv: Vec<&str> =
        args.value("--entrypoint").into_iter().chain(args.after(1).iter().copied()).collect();
    Some(analysis.contained(mounts, |analysis| {
        args.values("-w --workdir").for_each(|folder| analysis.enter(folder));
        analysis.run(&argv, call.stdin)
    }))
}

pub fn kubectl(analysis: &mut Analysis, call: Call) -> Option<String> {
    let dashes = call.words.iter().position(|word| *word == "--")?;
    Some(analysis.in_container(Vec::new(), &call.words[dashes + 1..], call.stdin))
}
