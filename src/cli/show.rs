//! `show`: prints withheld text, defused.

use super::console::{Console, Status};
use crate::basics::error::{Error, Result};
use crate::messages;
use crate::record::Store;

#[derive(clap::Args)]
#[command(about = messages::about_show(), after_help = messages::example("show 1e234aaab167"))]
pub struct Args {
    #[arg(help = messages::help_show_id())]
    id: Option<String>,
}

pub fn run(args: Args, console: &Console) -> Result<Status> {
    let store = Store::locate()?;
    let Some(id) = args.id.or_else(|| store.latest_withheld()) else {
        return console
            .say(messages::nothing_withheld())
            .map(|()| Status::Fine);
    };
    let text = store.withheld(&id)?.ok_or(Error::NotWithheld(id))?;
    console
        .say(text.replace("\r\n", "\n"))
        .map(|()| Status::Fine)
}
