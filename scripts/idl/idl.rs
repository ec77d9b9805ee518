//! Prints the IDL of the program in the folder given.

use anchor_lang_idl::build::IdlBuilder;
use anyhow::Context;

fn main() -> anyhow::Result<()> {
    let program = std::env::args().nth(1).context("usage: idl PROGRAM_DIR")?;
    let idl = IdlBuilder::new()
        .program_path(std::path::absolute(program)?)
        .build()?;
    println!("{}", serde_json::to_string_pretty(&idl)?);
    Ok(())
}
