//! Commands that run in a container. Its files are not ours, except where a folder is mounted.

use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::context::Frame;
use crate::effects::marks::Word;

const DOCKER: &str = "-H= -c= -f= -p= -l= --host= --context= --config= --file= --project-name= --project-directory= \
                      --profile= --env-file= --log-level=";
const RUN: &str = "-v= -e= -w= -u= -p= -l= -m= -h= --volume= --mount= --env= --env-file= --workdir= --user= --publish= \
    --name= --network= --net= --platform= --entrypoint= --label= --memory= --cpus= --gpus= --add-host= --restart= \
    --hostname= --cap-add= --cap-drop= --device= --tmpfs= --shm-size= --ulimit= --security-opt= --pull= --index= --link=";

pub fn docker(context: &mut dyn Context, call: Call) -> Option<Word> {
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
        context.files(Access::Read, global.values("--env-file"));
    }
    if !listed("exec run", global.first()) {
        return None;
    }
    let args = Args::leading(global.after(1), RUN);
    global
        .values("--env-file")
        .chain(args.values("--env-file"))
        .for_each(|file| _ = context.load_variables(file));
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
        folders.filter_map(|(here, inside)| Some((inside.into(), context.exact(here)?))).collect();
    let argv: Vec<&str> =
        args.value("--entrypoint").into_iter().chain(args.after(1).iter().copied()).collect();
    Some(context.within(Frame::Container(mounts), |context| {
        args.values("-w --workdir").for_each(|folder| context.enter(folder));
        context.run(&argv, call.stdin)
    }))
}

pub fn kubectl(context: &mut dyn Context, call: Call) -> Option<Word> {
    let dashes = call.words.iter().position(|word| *word == "--")?;
    let argv = &call.words[dashes + 1..];
    Some(context.within(Frame::Container(Vec::new()), |context| context.run(argv, call.stdin)))
}
