//! What `scripts/package` writes.

use crate::support::{installed::Installed, shell::Shell};

#[test]
#[ignore = "needs `npm run build` and Python"]
fn the_command_runs_from_npm_from_the_wheel_and_from_the_archive() {
    let installed = Installed::from_npm();
    installed
        .script("cd release; shasum -a 256 --check SHA256SUMS; test $(ls | wc -l) = 6")
        .exits(0);
    installed
        .script("npx --offline observation-roots --version")
        .exits(0)
        .says("observation-roots 0.");
    installed
        .script("grep -l '\"scripts\"' node_modules/observation-roots*/package.json")
        .exits(1);
    installed
        .script("python3 -m venv python; python/bin/pip install --no-index release/*.whl")
        .exits(0);
    installed
        .script("mkdir plain; tar -xzf release/*.tar.gz -C plain --strip-components 1")
        .exits(0);
    for command in ["python/bin/observation-roots", "plain/observation-roots"] {
        let user = Shell::new();
        let status = user
            .command_of(installed.0.path(command), "demo try")
            .output()
            .unwrap()
            .status;
        assert!(status.success() && user.path("try/public/index.json").exists());
    }

    // An exit code is a verdict, so npm's launcher must pass each on.
    let user = Shell::new();
    installed.run(&user, "new .").exits(0);
    installed.run(&user, "run").exits(3);
    installed.run(&user, "verify nothing.json").exits(2);
    installed
        .script("rm -r node_modules/observation-roots-*")
        .exits(0);
    installed
        .run(&user, "run")
        .exits(2)
        .says("which is not installed");
}
