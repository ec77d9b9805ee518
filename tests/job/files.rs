//! Any file in a log of documents.

use std::fs::File;

use sha2::{Digest, Sha256};

use super::{audits_clean, public_records};
use crate::support::{
    publisher::{Publisher, days_ago},
    shell::Ran,
};

/// A job that has anchored a JSON document, a file with the same bytes, and a PDF.
fn anchored(more: &str, pdf: &[u8]) -> Publisher {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let config = format!(
        "version = 1\ndeployment = 'deployment.json'\ndir = 'work'\nout = 'public'\ninput = 'input/{{day}}'\n\
         first_day = {day}\nkeypair = 'payer.json'\n{more}"
    );
    publisher.write("observation-roots.toml", config);
    publisher.write(&format!("input/{day}/a.json"), r#"{"a":1}"#);
    publisher.write(&format!("input/{day}/b.txt"), r#"{"a":1}"#);
    publisher.write(&format!("input/{day}/terms.pdf"), pdf);
    publisher.run("run --send").exits(0);
    publisher
}

fn stem(sequence: u64) -> String {
    format!("public/{0}/doc_{0}_00000{sequence}", days_ago(1))
}

#[test]
fn a_file_is_anchored_by_its_bytes_and_stays_private() {
    let pdf = [b"%PDF-1.7\n", &[0xff; 3_000_000][..]].concat();
    let publisher = anchored("", &pdf);
    assert_eq!(public_records(&publisher).len(), 4);
    let everything = Vec::from_iter(publisher.files("public").into_values()).concat();
    assert!(!String::from_utf8_lossy(&everything).contains("terms.pdf"));
    let verify =
        |file: &str| publisher.ask(&format!("verify {file} --proof {}.proof.json", stem(3)));
    publisher.write("copy.pdf", &pdf);
    verify("copy.pdf").exits(0);
    verify(&hex::encode(Sha256::digest(&pdf))).exits(0);
    let mut piped = publisher.command(&format!(
        "verify - --proof {}.proof.json --deployment deployment.json",
        stem(3)
    ));
    Ran::from(
        piped
            .stdin(File::open(publisher.path("copy.pdf")).unwrap())
            .output()
            .unwrap(),
    )
    .exits(0);
    publisher.write("copy.pdf", &pdf[1..]);
    verify("copy.pdf").exits(1);
    publisher.write("copy.pdf", hex::encode(Sha256::digest(&pdf)));
    verify("copy.pdf").exits(1);
    audits_clean(&publisher);
}

#[test]
fn json_and_a_file_are_never_taken_for_each_other() {
    let publisher = anchored("", b"%PDF");
    let [of_json, of_file] = [1, 2].map(|sequence| format!("{}.proof.json", stem(sequence)));
    let verify = |proof: &str| publisher.ask(&format!("verify subject --proof {proof}"));
    assert_ne!(
        publisher.json(&of_json)["digest"],
        publisher.json(&of_file)["digest"]
    );
    publisher.write("subject", r#"{ "a": 1 }"#);
    verify(&of_json).exits(0);
    verify(&of_file).exits(1);

    publisher.write("subject", r#"{"a":1}"#);
    let hash = publisher.json(&of_file)["fileSha256"].take();
    publisher.edit(&of_json, |proof| {
        proof["version"] = 2.into();
        proof["fileSha256"] = hash;
    });
    verify(&of_json).exits(1);
    publisher.edit(&of_file, |proof| {
        proof["version"] = 1.into();
        proof.as_object_mut().unwrap().remove("fileSha256");
    });
    verify(&of_file).exits(1);
}

#[test]
fn a_file_is_published_on_request_and_comes_back_when_lost() {
    let publisher = anchored("publish_files = true", b"%PDF\r\n");
    let file = format!("{}.bin", stem(3));
    assert_eq!(publisher.read(&file), "%PDF\r\n");
    publisher
        .ask(&format!("verify {file}"))
        .exits(0)
        .omits("digest alone");
    let id = stem(3).rsplit('/').next().unwrap().to_owned();
    publisher
        .run(&format!("export {id} --dir public --out saved"))
        .exits(0);
    assert_eq!(publisher.read(&format!("saved/{id}.bin")), "%PDF\r\n");
    let records = public_records(&publisher);

    publisher.write(&file, "%PDF");
    publisher
        .ask("audit public --json")
        .exits(1)
        .reports("record-missing", &id);
    for lost in [
        &[][..],
        &["work", "public"],
        &["work", "input"],
        &["public"],
    ] {
        lost.iter().for_each(|name| publisher.remove(name));
        publisher.run("run --send").exits(0);
        assert_eq!(public_records(&publisher), records, "{lost:?}");
    }
    audits_clean(&publisher);
}

#[test]
fn a_file_that_holds_our_key_is_not_published_and_broken_json_is_no_file() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let build = |name: &str| {
        publisher.ask(&format!(
            "build {name} --dir work --day {} --publish-files",
            days_ago(1)
        ))
    };
    publisher.write(
        "notes.txt",
        format!("the key is {}", publisher.read("payer.json")),
    );
    build("notes.txt")
        .exits(2)
        .says("the key of a wallet that posts");
    publisher.write("broken.json", "{\"a\":");
    build("broken.json").exits(2).says("not JSON");
}
