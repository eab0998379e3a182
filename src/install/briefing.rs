//! The instructions for agents, for the hook to tell where no file of instructions has them.

use super::block::{Block, Syntax};
use super::site::Site;
use super::templates::INSTRUCTIONS;
use super::user_files::text_or_empty;
use crate::hosts::Host;
use crate::world::World;

/// What a new agent of `host` is told. `None` if it reads that anyway, or without an install.
pub fn briefing(world: &World, host: &Host) -> Option<String> {
    let here = Site::here(world);
    if !here.record_file().exists() && !here.of_user().record_file().exists() {
        return None;
    }
    let mut of_project = host.setup.project_instructions.iter().map(|name| world.root().join(name));
    let of_user = host.setup.user_instructions.map(|name| host.user_folder(&world.env).join(name));
    let block = Block::new(Syntax::Markdown, INSTRUCTIONS);
    let mut files = of_project.find(|file| file.exists()).into_iter().chain(of_user);
    if files.any(|file| block.is_in(&text_or_empty(&file))) {
        return None;
    }
    Some(INSTRUCTIONS.trim_end().to_owned())
}
