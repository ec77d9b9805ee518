//! The real binary, killed and raced, behind a proxy that drops requests and replies.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    process::{Child, Stdio},
    sync::{
        Arc, Barrier,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use observation_roots_sdk::Day;

use crate::support::{
    node::{Call, Node, Reply, forward},
    publisher::{Publisher, days_ago, record},
    validator::{Validator, wait_until},
};

const SIGKILL: i32 = 9;

/// Rate-limits every fifth call and loses every seventh reply. `on_send` decides the rest.
fn faulty_proxy(
    validator: &Validator,
    on_send: impl Fn(&dyn Fn() -> Reply) -> Reply + Send + Sync + 'static,
) -> Node {
    let url = validator.url.clone();
    let calls = AtomicUsize::new(1);
    Node::start(move |call: &Call| {
        let pass_on = || Reply::body(forward(&url, &call.body).unwrap_or_default().to_string());
        match calls.fetch_add(1, SeqCst) {
            _ if call.method() == "sendTransaction" => on_send(&pass_on),
            n if n % 5 == 0 => Reply::status(429).with_header("retry-after", 0),
            n if n % 7 == 0 => Reply {
                status: 502,
                ..pass_on()
            }
            .with_header("retry-after", 0),
            _ => pass_on(),
        }
    })
}

fn start(publisher: &Publisher, verb: &str, dir: &str, proxy: &Node) -> Child {
    let arguments = format!(
        "{verb} --dir {dir} --deployment deployment.json -k payer.json --send -u {}",
        proxy.url
    );
    publisher
        .command(&arguments)
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

fn kill_when(mut job: Child, is_time: impl FnMut() -> bool) {
    wait_until(is_time);
    job.kill().unwrap();
    assert_eq!(
        job.wait().unwrap().signal(),
        Some(SIGKILL),
        "it had already ended"
    );
}

/// The memo that each record of the day names.
fn named_memos(publisher: &Publisher, dir: &str, day: Day) -> Vec<Option<String>> {
    let files = fs::read_dir(publisher.path(format!("{dir}/{day}")))
        .unwrap()
        .map(Result::unwrap);
    let records = files.filter(|file| file.file_name().to_string_lossy().starts_with("obs_"));
    records
        .map(|file| {
            Some(
                crate::support::read_json(file.path())["anchor"]["tx"]
                    .as_str()?
                    .to_owned(),
            )
        })
        .collect()
}

#[track_caller]
fn assert_anchored_once(validator: &Validator, publisher: &Publisher, dir: &str, day: Day) {
    let memos = validator.memos(&format!("day={day}"));
    assert_eq!(memos.len(), 1);
    assert!(
        named_memos(publisher, dir, day)
            .iter()
            .all(|named| named.as_ref() == memos.first())
    );
    assert_eq!(
        publisher.json(&format!("{dir}/{day}/anchor-program-sent.json"))["tx"],
        memos[0]
    );
}

#[test]
#[ignore = "needs a validator"]
fn it_recovers_from_sigkill_at_each_stage() {
    let validator = Validator::with_program();
    let publisher = validator.publisher();
    let steady = faulty_proxy(&validator, |pass_on| pass_on());
    let recover = |day| {
        assert!(
            start(&publisher, "resume", "work", &steady)
                .wait()
                .unwrap()
                .success()
        );
        assert_anchored_once(&validator, &publisher, "work", day);
    };

    for (day, lets_it_through) in [(days_ago(4), false), (days_ago(3), true)] {
        publisher.build(day, 3);
        let reached = Arc::new(AtomicBool::new(false));
        let signal = reached.clone();
        let holding = faulty_proxy(&validator, move |pass_on| {
            if lets_it_through {
                pass_on();
            }
            signal.store(true, SeqCst);
            Reply::silence()
        });
        kill_when(start(&publisher, "anchor", "work", &holding), || {
            reached.load(SeqCst)
        });
        let journal = format!("work/{day}/anchor-sent.json");
        let in_flight = publisher.json(&journal);
        assert_eq!(in_flight["status"], "sending");
        recover(day);
        assert_eq!(
            publisher.json(&journal)["signature"],
            in_flight["signature"]
        );
    }

    let day = days_ago(2);
    publisher.build(day, 600);
    let first = format!("work/{}", record(day, 7));
    kill_when(start(&publisher, "anchor", "work", &steady), || {
        publisher.json(&first)["anchor"]["tx"].is_string()
    });
    assert!(
        named_memos(&publisher, "work", day).contains(&None),
        "it was killed while marking"
    );
    recover(day);
    publisher.ask(&format!("simulate verify {first}")).exits(0);
}

#[test]
#[ignore = "needs a validator"]
fn two_copies_racing_leave_one_memo() {
    let validator = Validator::with_program();
    let publisher = validator.publisher();
    let day = days_ago(1);
    publisher.build(day, 3);
    publisher.copy("work", "copy");

    // Neither transaction goes through until both are signed.
    let both_signed = Barrier::new(2);
    let sends = AtomicUsize::new(0);
    let proxy = faulty_proxy(&validator, move |pass_on| {
        if sends.fetch_add(1, SeqCst) < 2 {
            both_signed.wait();
        }
        pass_on()
    });
    let first = start(&publisher, "anchor", "work", &proxy);
    wait_until(|| proxy.methods().contains(&"sendTransaction".to_owned()));
    // A later blockhash makes the second a different transaction.
    thread::sleep(std::time::Duration::from_millis(500));
    for mut job in [first, start(&publisher, "anchor", "copy", &proxy)] {
        assert!(job.wait().unwrap().success());
    }
    let wire = |dir| publisher.json(&format!("{dir}/{day}/anchor-sent.json"))["wire"].take();
    assert_ne!(
        wire("work") == "",
        wire("copy") == "",
        "exactly one copy's own transaction won"
    );
    for dir in ["work", "copy"] {
        assert_anchored_once(&validator, &publisher, dir, day);
    }
}

#[test]
#[ignore = "needs a validator"]
fn a_dropped_transaction_is_signed_again_after_it_expires() {
    let validator = Validator::with_program();
    let publisher = validator.publisher();
    let day = days_ago(1);
    publisher.build(day, 2);
    let folder = publisher.path(format!("work/{day}"));
    let has_expired = move || {
        fs::read_dir(&folder).unwrap().any(|f| {
            f.unwrap()
                .file_name()
                .to_string_lossy()
                .contains(".expired-")
        })
    };
    let proxy = faulty_proxy(&validator, move |pass_on| {
        if has_expired() {
            pass_on()
        } else {
            Reply::result("taken".into())
        }
    });
    assert!(
        start(&publisher, "anchor", "work", &proxy)
            .wait()
            .unwrap()
            .success()
    );
    assert_anchored_once(&validator, &publisher, "work", day);

    // A URL that may hold a key is left out of a new deployment file.
    let elsewhere = format!(
        "init -u {}/api-key -k payer.json --observer {} --out keyed.json --send",
        proxy.url, publisher.observer
    );
    publisher.run(&elsewhere).exits(0);
    assert!(!publisher.read("keyed.json").contains("api-key"));
}

#[test]
#[ignore = "needs a validator"]
fn a_memo_sent_alone_gets_its_account_later() {
    let validator = Validator::with_program();
    let publisher = validator.publisher();
    let day = days_ago(1);
    publisher.build(day, 2);
    publisher.copy("work", "copy");
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0)
        .says("memo-only");
    // The copy has no journal, and learns of the memo from the node's history.
    publisher
        .act("anchor --dir copy --send")
        .exits(0)
        .says("anchored");
    let memos = validator.memos(&format!("day={day}"));
    assert_eq!(memos.len(), 1);
    assert_eq!(
        named_memos(&publisher, "copy", day),
        [Some(memos[0].clone()), Some(memos[0].clone())]
    );
    publisher
        .ask(&format!("simulate verify copy/{}", record(day, 1)))
        .exits(0);
}
