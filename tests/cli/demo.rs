use crate::support::shell::Shell;

#[test]
fn it_leaves_a_folder_on_which_its_commands_run_again() {
    let shell = Shell::new();
    let steps = shell
        .run("demo . --json")
        .exits(0)
        .says("error 6009")
        .says("double charge: ")
        .says("every purchase and 1 transfer more")
        .json()["steps"]
        .take();
    let codes: Vec<_> = steps
        .as_array()
        .unwrap()
        .iter()
        .map(|step| &step["exitCode"])
        .collect();
    assert_eq!(codes, [0, 0, 3, 0, 0, 1, 0, 0, 0, 1]);

    let sent = || {
        shell.json("chain/sandbox.json")["transactions"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        sent(),
        24,
        "the config, the token, 18 payments, a refund and three days"
    );
    for (step, code) in steps
        .as_array()
        .unwrap()
        .iter()
        .zip([0, 0, 0, 0, 0, 1, 0, 0, 0, 1])
    {
        let arguments = step["command"]
            .as_str()
            .unwrap()
            .strip_prefix("observation-roots ");
        shell.run(arguments.unwrap()).exits(code);
    }
    assert_eq!(sent(), 24);
    shell.run("run --send").exits(0).omits("warning");
    shell.run("demo .").exits(2).says("is not empty");
}

#[test]
fn the_guide_to_checking_leads_to_a_verdict_whose_payment_is_looked_up() {
    Shell::new()
        .follow("docs/checking.md", &[])
        .exits(0)
        .says("payment        passed")
        .says("3 DELIVERED")
        .says("verified: no fault was found")
        .omits("not run");
}
