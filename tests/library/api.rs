//! Conversions, error kinds and callbacks.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nqueens::draw::Picture;
use nqueens::format::Format;
use nqueens::{Backend, Board, CountOptions, Error, InputError, Phase, Proof, Start};

use crate::common::*;

#[test]
fn board_converts_to_and_from_text_json_and_its_buffer() {
    let partial = board(&[1, E, 0, 2]);
    assert_eq!(partial.to_string().parse::<Board>().unwrap(), partial);
    assert_eq!(partial.display(1).to_string(), "2 _ 1 3");
    assert_eq!(serde_json::to_string(&partial).unwrap(), "[1,null,0,2]");
    assert_eq!(serde_json::from_str::<Board>("[1,null,0,2]").unwrap(), partial);
    assert!(serde_json::from_str::<Board>("[0,2]").is_err() && "0 x".parse::<Board>().is_err());

    let boards = [board(&[1, 0]), board(&[0, 1]), board(&[1, 0])];
    assert_eq!(HashSet::from(boards.clone()).len(), 2);
    assert_eq!(BTreeSet::from(boards).first(), Some(&board(&[0, 1])));

    let solution = nqueens::solve(1_000_000).unwrap();
    let address = solution.cols().as_ptr();
    let cols = solution.into_cols();
    assert_eq!(cols.as_ptr(), address);
}

#[test]
fn option_enums_round_trip_through_their_names() {
    for format in Format::ALL {
        assert_eq!(format.to_string().parse::<Format>().unwrap(), format);
    }
    assert_eq!("GPU".parse::<Backend>().unwrap(), Backend::Gpu);
    assert_eq!("paper".parse::<Start>().unwrap(), Start::default());
    assert_eq!(Picture::Svg.to_string(), "svg");
    assert!("tpu".parse::<Backend>().unwrap_err().to_string().contains("auto, cpu, gpu"));
}

#[test]
fn input_errors_carry_their_values() {
    let get_kind = |error| match error {
        Error::InvalidInput(kind) => kind,
        other => panic!("{other:?}"),
    };
    assert_eq!(
        get_kind(cpu().solve(8, Start::Paper { p: Some(9) }).unwrap_err()),
        InputError::OutOfRange { parameter: "P", value: 9, range: 1..=8 }
    );
    assert_eq!(
        get_kind(cpu().repair(&board(&[0, E, 0, 0])).unwrap_err()),
        InputError::EmptyRows { empty_rows: 1, n: 4 }
    );
}

#[test]
fn exhaustive_search_is_claimed_only_where_one_ran() {
    let get_proof = |start| match cpu().solve(2, start) {
        Err(Error::Impossible(proof)) => proof,
        other => panic!("{other:?}"),
    };
    assert_eq!(get_proof(Start::Random), Proof::Exhausted);
    assert_eq!(get_proof(Start::Explicit), Proof::UnsolvableSize(2));

    let mut solutions = cpu().list(&board(&[0, 1, E, E])).unwrap();
    assert!(solutions.next().is_none() && matches!(solutions.proof(), Some(Proof::Attack(_))));
}

#[test]
fn job_summary_is_reported_for_a_job_that_gives_up() {
    let summaries = Arc::new(Mutex::new(Vec::new()));
    let recorded = summaries.clone();
    let solver = cpu()
        .time_limit(Duration::from_millis(200))
        .on_job_end(move |summary| recorded.lock().unwrap().push(summary));
    assert!(matches!(solver.count(20, &CountOptions::new()), Err(Error::GaveUp(_))));
    let [summary] = &summaries.lock().unwrap()[..] else { panic!("expected one job") };
    assert!(
        summary.run.backend == Backend::Cpu && summary.run.phases_s.contains_key(&Phase::Setup)
    );
}

#[test]
#[should_panic(expected = "from the callback")]
fn panic_in_a_callback_propagates() {
    _ = cpu().on_progress(|_| panic!("from the callback")).solve(5000, Start::Random);
}
