//! `new --move`, with another sandbox as the cluster. `agave::installed` does it on a validator.

use crate::support::{
    publisher::{days_ago, id, observation},
    shell::Shell,
};

const MOVE: &str =
    "new job --move -u sandbox:cluster --contact https://example.com/disputes --send";
const RUN: &str = "run --config job/observation-roots.toml --send";

/// A job in its sandbox, with two rows of its own beside the sample.
fn with_own_rows() -> Shell {
    let shell = Shell::new();
    shell.run("new job").exits(0);
    // An earlier release's sample has no `seller`.
    let sample = format!("job/input/{}.jsonl", days_ago(1));
    shell.write(
        &sample,
        shell
            .read(&sample)
            .replace(r#""seller":"rates.example","#, ""),
    );
    for n in [7, 10] {
        shell.append(&sample, observation(days_ago(1), n));
    }
    let config = shell.read("job/observation-roots.toml");
    shell.write(
        "job/observation-roots.toml",
        config.replace(&format!("= {}", days_ago(1)), &format!("= {}", days_ago(3))),
    );
    shell.append("job/observation-roots.toml", "# A remark.");
    shell.run(RUN).exits(0);
    shell.write("job/public/CNAME", "example.com");
    shell
}

#[track_caller]
fn assert_moved(shell: &Shell) {
    let config = shell.read("job/observation-roots.toml");
    assert!(config.contains("# A remark.") && config.contains("did:web:example.com#key-1"));
    // Just after midnight, yesterday would wait for its last rows.
    shell.write(
        "job/observation-roots.toml",
        config.replace("grace_minutes = 30", "grace_minutes = 0"),
    );
    shell.run(RUN).exits(0);
    assert_eq!(
        shell.json("job/public/.well-known/did.json")["id"],
        "did:web:example.com"
    );
    shell
        .run("audit job/public --deployment job/deployment.json")
        .exits(0)
        .says("published of 2,");
    assert_eq!(
        shell.json("job/deployment.json")["genesisHash"],
        shell.json("cluster/sandbox.json")["genesisHash"]
    );
    shell
        .run("audit job/sandbox/public --deployment job/sandbox/deployment.json")
        .exits(0)
        .says("published of 5,");
}

#[test]
fn the_input_is_anchored_anew_without_the_sample_and_the_sandbox_is_kept() {
    let shell = with_own_rows();
    let keys = ["job/payer.json", "job/observer.key"].map(|key| shell.read(key));
    shell.run("new other -u sandbox:elsewhere").exits(0);
    shell
        .run("new job -u sandbox:elsewhere")
        .exits(2)
        .says("--move");
    shell
        .run("new job --move -u sandbox:cluster --send")
        .exits(2)
        .says("--contact");
    shell.run(MOVE).exits(0);
    assert_moved(&shell);
    assert_eq!(shell.read("job/sandbox/sample.jsonl").lines().count(), 3);
    assert_eq!(shell.read("job/public/CNAME"), "example.com");
    shell
        .run(&format!("{MOVE} --deploy"))
        .exits(2)
        .says("set up already");
    assert_eq!(
        ["job/payer.json", "job/observer.key"].map(|key| shell.read(key)),
        keys
    );
    let before = shell.files("job");
    shell.run(MOVE).exits(0);
    assert!(shell.files("job") == before);
}

#[test]
fn a_move_that_stopped_after_any_of_its_folders_is_finished() {
    let original = with_own_rows();
    let places = ["chain", "work", "work.decisions.jsonl", "public/index.json"];
    for moved in 1..=places.len() {
        let shell = original.fork();
        std::fs::create_dir_all(shell.path("job/sandbox/public")).unwrap();
        for place in &places[..moved] {
            std::fs::rename(
                shell.path(format!("job/{place}")),
                shell.path(format!("job/sandbox/{place}")),
            )
            .unwrap();
        }
        shell.run(RUN).exits(2);
        shell.run(MOVE).exits(0);
        assert_moved(&shell);
    }
}

#[test]
fn a_job_whose_records_would_be_mistaken_or_whose_input_would_be_left_is_not_moved() {
    let original = with_own_rows();
    let secret = id(days_ago(1), 4);
    let is_refused = |shell: Shell, cause: &str| {
        let before = shell.files("job");
        shell
            .run(MOVE)
            .exits(2)
            .says(cause)
            .says("set a new folder up");
        assert!(shell.files("job") == before && !shell.path("cluster").exists());
    };
    let configured = |line: &str| {
        let shell = original.fork();
        shell.append("job/observation-roots.toml", line);
        shell
    };
    is_refused(configured(&format!("withhold = ['{secret}']")), &secret);

    let shell = configured("sellers = 'sellers.json'");
    shell.write(
        "job/sellers.json",
        format!(r#"{{"{secret}": "seller-1.example"}}"#),
    );
    is_refused(shell, "by their ids");

    let shell = original.fork();
    let retract = format!(
        "retract {secret} --reason why --dir job/work --deployment job/deployment.json -k job/payer.json --send"
    );
    shell.run(&retract).exits(0);
    shell.run(RUN).exits(0);
    for lost in [&["work"][..], &["chain", "work"], &["chain", "public"]] {
        let shell = shell.fork();
        for name in lost {
            shell.remove(&format!("job/{name}"));
        }
        is_refused(shell, &secret);
    }

    let shell = original.fork();
    shell.copy("job/input", "job/work/input");
    let config = shell.read("job/observation-roots.toml");
    shell.write(
        "job/observation-roots.toml",
        config.replace("\"input/", "\"work/input/"),
    );
    is_refused(shell, "inside the working folder");
}
