//! The built command as `scripts/package` packs it, installed outside the checkout.

use std::{
    os::unix::fs::symlink,
    path::PathBuf,
    process::{Command, Stdio},
};

use super::{
    repository,
    shell::{COMMAND, Ran, Shell},
};

pub struct Installed(pub Shell);

impl Installed {
    /// The release is in `release`, and its npm packages are installed beside that.
    pub fn from_npm() -> Self {
        let shell = Shell::new();
        let packed = Command::new(repository("scripts/package"))
            .args([shell.path("release"), COMMAND.into()])
            .output();
        Ran::from(packed.unwrap()).exits(0);
        shell.write("package.json", "{}");
        let installed = Self(shell);
        installed
            .script("npm install --offline --ignore-scripts $(ls ./release/*.tgz | grep -v mcp)")
            .exits(0);
        let node = installed.script("node -p process.execPath").exits(0).stdout;
        std::fs::create_dir(installed.0.path("bin")).unwrap();
        symlink(PathBuf::from(node.trim()), installed.0.path("bin/node")).unwrap();
        installed
    }

    pub fn script(&self, script: &str) -> Ran {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script])
            .current_dir(self.0.path(""))
            .output()
            .unwrap()
            .into()
    }

    /// Starts npm's command in the folder of `user`, with nothing but Node.js on the `PATH`.
    pub fn command(&self, user: &Shell, arguments: &str) -> Command {
        let mut command = user.command_of(
            self.0.path("node_modules/.bin/observation-roots"),
            arguments,
        );
        command.env("PATH", self.0.path("bin")).stdin(Stdio::null());
        command
    }

    pub fn run(&self, user: &Shell, arguments: &str) -> Ran {
        self.command(user, arguments).output().unwrap().into()
    }
}
