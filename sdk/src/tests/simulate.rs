use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    faults::{Faulty, Plan},
    world::{World, days_ago, sending},
};
use crate::{Pubkey, Status};

fn change_data(run: &mut Value, change: fn(&mut Vec<u8>)) {
    let text = &mut run["returnData"]["data"][0];
    let mut data = BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    change(&mut data);
    *text = BASE64_STANDARD.encode(data).into();
}

#[test]
fn only_the_programs_own_result_for_this_record_passes() {
    let world = World::new();
    world.build(days_ago(1), 1);
    world
        .client()
        .anchor(&world.work(), world.keys(), &sending())
        .unwrap();
    let record = world.records(days_ago(1)).remove(0).into();
    let status = |alter: fn(&mut Value)| {
        let plan = Plan {
            alter_simulation: Some(alter),
            ..Plan::default()
        };
        let client = world.client_with(Faulty::new(world.sandbox.clone(), plan));
        client.simulate_verify(&record, None).unwrap().status
    };
    let faults: [fn(&mut Value); 10] = [
        |run| run["returnData"] = Value::Null,
        |run| change_data(run, Vec::clear),
        |run| change_data(run, |data| data.truncate(44)),
        |run| change_data(run, |data| data.push(0)),
        |run| change_data(run, |data| data[0] ^= 1),
        |run| change_data(run, |data| data[4] ^= 1),
        |run| change_data(run, |data| data[5] ^= 1),
        |run| change_data(run, |data| data[44] ^= 1),
        |run| run["returnData"]["programId"] = Pubkey::from([7; 32]).to_string().into(),
        |run| run["err"] = "SomethingNew".into(),
    ];
    assert_eq!(status(|run| change_data(run, |_| ())), Status::Verified);
    assert_eq!(faults.map(status), [Status::Unknown; 10]);
}
