//! The workspace as Anchor's own CLI sees it.

use std::{fs, path::Path};

use crate::support::{read_json, repository};

const PROGRAMS: [&str; 3] = ["observation_roots", "delivery_gate", "delivery_bond"];

/// The address that `anchor keys sync` finds in a program. It searches the text of `lib.rs` for a
/// line that starts with `declare_id!("…")`.
fn declared_address(workspace: &Path, program: &str) -> Option<String> {
    let path = format!("programs/{}/src/lib.rs", program.replace('_', "-"));
    let source = fs::read_to_string(workspace.join(path)).unwrap();
    source.lines().find_map(|line| {
        let (address, _) = line.strip_prefix("declare_id!(\"")?.split_once("\")")?;
        Some(address.to_owned())
    })
}

fn configured_address(workspace: &Path, program: &str) -> Option<String> {
    let config = fs::read_to_string(workspace.join("Anchor.toml")).unwrap();
    config.lines().find_map(|line| {
        let address = line.strip_prefix(program)?.strip_prefix(" = ")?;
        Some(address.trim_matches('"').to_owned())
    })
}

#[test]
fn each_program_declares_its_address_where_anchor_looks() {
    let workspace = repository("");
    for program in PROGRAMS {
        let idl = read_json(workspace.join(format!("idl/{program}.json")));
        let address = idl["address"].as_str().unwrap();
        assert_eq!(
            declared_address(&workspace, program).as_deref(),
            Some(address),
            "the declare_id! of {program}"
        );
        assert_eq!(
            configured_address(&workspace, program).as_deref(),
            Some(address),
            "{program} in Anchor.toml"
        );
    }
}

/// These run the `anchor` on the `PATH`, in a copy of the workspace.
mod anchor_cli {
    use std::{fs, os::unix::fs::symlink, process::Command};

    use observation_roots_sdk::Signer;
    use tempfile::TempDir;

    use super::{PROGRAMS, configured_address, declared_address};
    use crate::support::{read_json, repository, shell::Ran, validator::Validator};

    struct Workspace(TempDir);

    impl Workspace {
        fn copy() -> Self {
            let folder = TempDir::new().unwrap();
            let sources = fs::read_dir(repository(""))
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .filter(|path| {
                    let skipped = [".git", "node_modules", "target"];
                    !skipped.iter().any(|name| path.ends_with(name))
                });
            let copied = Command::new("cp")
                .arg("-R")
                .args(sources)
                .arg(folder.path())
                .status();
            assert!(copied.unwrap().success());
            symlink(
                repository("node_modules"),
                folder.path().join("node_modules"),
            )
            .unwrap();
            Self(folder)
        }

        fn command(&self, arguments: &str) -> Command {
            let mut command = Command::new("anchor");
            command
                .args(arguments.split(' '))
                .current_dir(self.0.path())
                .env("npm_config_update_notifier", "false")
                .env_remove("CARGO_TARGET_DIR")
                // Cargo sets this for a test, and Anchor's IDL builder mishandles it.
                .env_remove("RUSTUP_TOOLCHAIN");
            command
        }

        fn anchor(&self, arguments: &str) -> Ran {
            run(&mut self.command(arguments))
        }
    }

    fn run(command: &mut Command) -> Ran {
        command.output().expect("`anchor` is on the PATH").into()
    }

    #[test]
    #[ignore = "needs Anchor's CLI"]
    fn keys_sync_gives_each_program_the_address_of_its_keypair() {
        let workspace = Workspace::copy();
        workspace.anchor("keys sync").exits(0);
        let listed = workspace.anchor("keys list").exits(0).stdout;
        for program in PROGRAMS {
            let declared = declared_address(workspace.0.path(), program).unwrap();
            assert!(
                listed.contains(&format!("{program}: {declared}")),
                "{program} declares {declared}, and the keypairs are:\n{listed}"
            );
            assert_eq!(
                configured_address(workspace.0.path(), program),
                Some(declared)
            );
        }
    }

    #[test]
    #[ignore = "needs Anchor's CLI"]
    fn idl_build_writes_the_committed_idl() {
        let workspace = Workspace::copy();
        let idl_build = |program: &str| {
            let mut command = workspace.command(&format!("idl build -p {program}"));
            // The dependencies take minutes to compile, so they are kept between runs.
            let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/anchor-idl");
            command.env("CARGO_TARGET_DIR", target);
            command
        };
        for program in PROGRAMS {
            assert_eq!(
                run(&mut idl_build(program)).exits(0).json(),
                read_json(repository(&format!("idl/{program}.json")))
            );
        }
    }

    #[test]
    #[ignore = "needs Anchor's CLI"]
    fn test_runs_its_script_without_starting_a_validator() {
        let workspace = Workspace::copy();
        let path = workspace.0.path().join("Anchor.toml");
        let config = fs::read_to_string(&path).unwrap();
        // The real script would run this suite again.
        fs::write(
            path,
            config.replace("cargo test --workspace", "echo the script ran"),
        )
        .unwrap();
        workspace
            .anchor("test --skip-build")
            .exits(0)
            .says("the script ran");
    }

    #[test]
    #[ignore = "needs Anchor's CLI, a validator and npm"]
    fn migrate_initializes_the_program_that_was_synced_and_deployed() {
        let workspace = Workspace::copy();
        let folder = workspace.0.path();
        workspace.anchor("keys sync -p observation_roots").exits(0);
        let address = declared_address(folder, "observation_roots").unwrap();
        // This stands in for `anchor build`, which downloads a compiler.
        let bytecode = observation_roots_sdk::PROGRAM_BYTES;
        fs::write(folder.join("target/deploy/observation_roots.so"), bytecode).unwrap();

        let validator = Validator::start(false);
        let wallet = format!("{:?}", validator.payer.to_bytes());
        fs::write(folder.join("payer.json"), wallet).unwrap();
        let provider = format!(
            "--provider.cluster {} --provider.wallet payer.json",
            validator.url
        );
        workspace
            .anchor(&format!(
                "program deploy -p observation_roots --no-idl {provider}"
            ))
            .exits(0)
            .says(&format!("Program ID: {address}"));
        workspace
            .anchor(&format!("migrate {provider}"))
            .exits(0)
            .says(&format!("of {address} is {}", validator.payer.pubkey()));
    }
}
