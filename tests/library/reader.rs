//! Sets of boards, documents around boards, bases and limits.

use std::io::Read;

use crate::common::*;
use nqueens::format::{self, Format, ReadOptions, Reader, Reading, Selection, SetWriter};
use nqueens::{Board, Error, Start};
use proptest::prelude::*;

const A: [u32; 4] = [1, 3, 0, 2];
const B: [u32; 4] = [2, 0, 3, 1];

fn read_all(text: impl AsRef<[u8]>) -> nqueens::Result<Vec<Reading>> {
    let mut readings = Vec::new();
    Reader::default().read_each(text.as_ref(), |reading| {
        readings.push(reading);
        Ok(())
    })?;
    Ok(readings)
}

fn read_cols(text: impl AsRef<[u8]>) -> Result<Vec<Vec<u32>>, String> {
    let readings = read_all(text).map_err(|error| error.to_string())?;
    Ok(readings.into_iter().map(|reading| reading.board.into_cols()).collect())
}

#[track_caller]
fn assert_all_read(expected: &[[u32; 4]], texts: &[&str]) {
    let results = texts.iter().map(|text| (text, read_cols(text)));
    let wrong =
        results.filter(|(_, result)| !result.as_ref().is_ok_and(|boards| boards == expected));
    let wrong: Vec<_> = wrong.map(|(text, result)| format!("{text:?} gave {result:?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const SETS: &[&str] = &[
    "1 3 0 2\n2 0 3 1\n",
    "2,4,1,3\r\n3,1,4,2\r\n2\r\n",
    "4\n1 3 0 2\n4\n2 0 3 1",
    "1\n3\n0\n2\n\n2\n0\n3\n1",
    "2413\n3142",
    "1302\n2031\n",
    "1. 2 4 1 3\n2. 3 1 4 2",
    "Solution 1: 2 4 1 3\nSolution 2: 3 1 4 2\nTotal: 2",
    "[1, 3, 0, 2]\nSolution two\n[2, 0, 3, 1]",
    "[[1, 3, 0, 2], [2, 0, 3, 1]]",
    "Solution 1: 1 3 0 2\nSolution 2: 2 0 3 1 (3 ms)",
    "First try: [1,3,0,2]\nMy final answer is 2, 0, 3, 1. It has 4 queens.",
    "### Attempt: [1, 3, 0, 2]\n$$\\boxed{[2, 0, 3, 1]}$$",
    "(0, 1)\n(1, 3)\n(2, 0)\n(3, 2)\n\n(0, 2)\n(1, 0)\n(2, 3)\n(3, 1)",
    "[(array([1, 3, 0, 2]), 0.5), (array([2, 0, 3, 1]), 1.5)]",
    ",0,1,2,3\n0,1,3,0,2\n1,2,0,3,1",
    "base,cols\n,1 3 0 2\n1,3 1 4 2",
    "id,cols\n0,\"[1, 3, 0, 2]\"\n1,\"[2, 0, 3, 1]\"",
    "q = [2, 4, 1, 3];\n----------\nq = [3, 1, 4, 2];\n----------\n==========",
    "{\"cols\": [1, 3, 0, 2], \"id\": 0}\n{\"cols\": [3, 1, 4, 2], \"base\": 1}",
    "{\"n\": 4, \"solutions\": [[1, 3, 0, 2], [2, 0, 3, 1]]}",
    "[{0: 1, 1: 3, 2: 0, 3: 2}, {0: 2, 1: 0, 2: 3, 3: 1}]",
    "(0,1) (1,3) (2,0) (3,2)\n(0,2) (1,0) (2,3) (3,1)",
    "0 1\n1 3\n2 0\n3 2\n\n0 2\n1 0\n2 3\n3 1",
    "solution,row,col\na,0,1\na,1,3\na,2,0\na,3,2\nb,0,2\nb,1,0\nb,2,3\nb,3,1",
    "Answer: 1\nq(1,2) q(2,4) q(3,1) q(4,3)\nAnswer: 2\nq(1,3) q(2,1) q(3,4) q(4,2)\nSATISFIABLE",
    ".Q..\n...Q\nQ...\n..Q.\n\n..Q.\nQ...\n...Q\n.Q..",
    "0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0\n\n0 0 1 0\n1 0 0 0\n0 0 0 1\n0 1 0 0",
    "[[\".Q..\",\"...Q\",\"Q...\",\"..Q.\"],[\"..Q.\",\"Q...\",\"...Q\",\".Q..\"]]",
    "1Q2/3Q/Q3/2Q1 w - - 0 1\n2Q1/Q3/3Q/1Q2 w - - 0 1",
    "First:\n```\n[1, 3, 0, 2]\n```\nThen, as a grid:\n```\n..Q.\nQ...\n...Q\n.Q..\n```\nDone.",
];

const DOCUMENTS: &[&str] = &[
    "I tried (0, 0) first.\n\n. Q . .\n. . . Q\nQ . . .\n. . Q .\n\nNo 2 queens share a line.",
    "|   | 0 | 1 | 2 | 3 |\n|--|--|--|--|--|\n| 0 |  | Q |  |  |\n| 1 |  |  |  | Q |\n| 2 | Q |  |  |  |\n| 3 |  |  | Q |  |",
    "|  | 1 |  |  |\n|  |  |  | 1 |\n| 1 |  |  |  |\n|  |  | 1 |  |",
    "<answer>_ Q _ _\n_ _ _ Q\nQ _ _ _\n_ _ Q _</answer>",
    "**Answer:** `[1, 3, 0, 2]` (0 conflicts, 12 steps)",
    "[INFO] best: [1, 3, 0, 2] fitness: 6",
    "Qs = [2, 4, 1, 3].",
    "queens 1, 3, 0, 2",
    "b4 d3 a2 c1",
    "0 1\n1 3\n2 0\n3 2\nTime: 5",
    "row(1) row(2) row(3) row(4) queen(1,2) queen(2,4) queen(3,1) queen(4,3)",
    "rows = [0, 1, 2, 3]\ncols = [1, 3, 0, 2]",
    "2026-03-01 12:30:45 best: 1 3 0 2",
    ">>> . Q . .\n. . . Q\nQ . . .\n. . Q .",
    ". Q . .\n- - - -\n. . . Q\n- - - -\nQ . . .\n- - - -\n. . Q .",
    "      [,1]  [,2]  [,3]  [,4]\n[1,] FALSE  TRUE FALSE FALSE\n[2,] FALSE FALSE FALSE  TRUE\n[3,]  TRUE FALSE FALSE FALSE\n[4,] FALSE FALSE  TRUE FALSE",
    ". \x1b[31mQ\x1b[0m . .\n. . . Q\nQ . . .\n. . Q .",
    "((3 . 2) (2 . 0) (1 . 3) (0 . 1))",
    "Qs = [1/2, 2/4, 3/1, 4/3] ;",
    "q[0] = 1\nq[1] = 3\nq[2] = 0\nq[3] = 2",
    "[Q_3 = 1, Q_1 = 2,\n Q_4 = 3, Q_2 = 4]",
    "     [,1] [,2] [,3] [,4]\n[1,]  0 1 0 0\n[2,]  0 0 0 1\n[3,]  1 0 0 0\n[4,]  0 0 1 0",
    "0 1 0 0\n0 0 0 2\n3 0 0 0\n0 0 4 0",
    "{\"row\": {\"0\": 0, \"1\": 1, \"2\": 2, \"3\": 3}, \"col\": {\"0\": 1, \"1\": 3, \"2\": 0, \"3\": 2}}",
    "{\"n\": null, \"times\": [[0.5], {\"a\": \"]\"}], \"cols\": \"1 3 0 2\"}",
    "weights = [0, 1, 2, 3]\nqueens = [1, 3, 0, 2]",
    "| row | col |\n|---|---|\n| 0 | 1 |\n| 1 | 3 |\n| 2 | 0 |\n| 3 | 2 |\n\nThat is all.",
];

#[test]
fn every_board_of_a_set_is_found() {
    assert_all_read(&[A, B], SETS);
    assert_all_read(&[A], DOCUMENTS);
}

#[test]
fn one_board_is_selected_or_several_are_refused() {
    let select = |selection| Reader::default().read_one(SETS[0].as_bytes(), selection);
    assert_eq!(select(Some(Selection::Number(1))).unwrap().board.cols(), A);
    assert_eq!(select(Some(Selection::Last)).unwrap().board.cols(), B);
    assert!(select(None).unwrap_err().to_string().contains("line 2: the file holds more than one"));
    assert!(
        select(Some(Selection::Number(3))).unwrap_err().to_string().contains("between 1 and 2")
    );
}

#[test]
fn broken_part_of_a_document_is_never_skipped() {
    for (text, cause) in [
        ("[1, 3, 0, 2]\n[2, 0, 9, 1]", "line 2: column 9"),
        ("(0,1) (1,3) (2,0) (3,2)\n(0,2) (1,0) (3,1)", "line 2: 3 pairs"),
        (".Q..\n...Q\nQ...\n..Q.\n\n..Q.\nQ...", "2 rows of 4"),
        (".Q..\n...Q\nQ...\n..Q.\n....", "5 rows of 4"),
        ("0 1\n1 3\n2 0\n3 2\n0 2\n1 0\n2 3\n3 1", "blank line"),
        ("letting n = 4\nletting weights = [[0, 1], [1, 3]]", "\"weights\""),
        ("letting n = 4\nletting blocks = [[0, 1]]", "count from 1"),
        ("n = 4\ndiags = [[7, 0]]", "excluded diagonal"),
        ("[1, 3, 0, 2]\n0", "lone number"),
        ("0,1,2,3\n1,3,0,2\n2,0,3,1", "header of column numbers"),
        ("n = 8\n1 3 0", "write _ for each"),
        ("id,q1,q2,q3,q4\n7,2,4,1,3", "line 1"),
        ("n,cols\nz,\"1 3 0 2\"", "\"n\" must be"),
        ("row,col\n0,1\n1,3\n2,0\n3,2\n4 z", "line 6"),
        (" 1  2 4 1 3", "could be a label"),
        ("[[1, 3, 0, 2], []]", "no board"),
        ("{\"cols\": [1, 3, 0, 2]}\n{\"cols\": null}", "line 2: the object holds no board"),
        ("n = 4\nBlocked squares: (0, 1), (2, 2)", "blocked = "),
        ("1 2 2 4 3 1 4 3", "`notation` pairs"),
        ("Q..   Q..\n..Q   ..Q\n.Q.   .Q.", "side by side"),
        ("{\"cols\": [null, 1, null], \"holes\": [[0, 1]]}", "\"holes\" may be a constraint"),
    ] {
        let result = read_cols(text);
        assert!(
            result.as_ref().is_err_and(|message| message.contains(cause)),
            "{text:?} gave {result:?}"
        );
    }
}

#[test]
fn extra_queen_after_complete_pairs_is_kept() {
    let text =
        "Queen at (0, 1)\nQueen at (1, 3)\nQueen at (2, 0)\nQueen at (3, 2)\nQueen at (3, 3)";
    assert_eq!(read_all(text).unwrap()[0].extra_queens, [(3, 3)]);
}

#[test]
fn skipped_entries_and_mixed_bases_are_reported() {
    let array = "{\"cols\": [1, 3, 0, 2], \"steps\": [3, 2, 1]}";
    for text in [array, "# 2 0 3 1\n1 3 0 2", "1 3 0 2\n3 1 4 2"] {
        assert_eq!(read_all(text).unwrap().pop().unwrap().warnings.len(), 1, "{text:?}");
    }
}

#[test]
fn base_of_a_partial_list_is_not_guessed() {
    assert_all_read(
        &[[2, E, E, 1]],
        &["2\n_\n_\n1", "[2, -1, -1, 1]", "[2, None, null, 1]", "# base 1\n3\n_\n_\n2"],
    );
    for text in ["2 _ _ 1", "[2, _, _, 1]", "2\n.\n.\n1", "2.0\nnan\nnan\n1.0"] {
        assert!(read_cols(text).unwrap_err().contains("`base`"), "{text:?}");
    }
}

#[test]
fn forbidden_squares_follow_csplib() {
    let text =
        "letting blocks = [[1, 2],\n]\nletting n = 4\nnumdiags = 2\ndiags = [[2, 1], [5, 0]]";
    let reading = read_all(text).unwrap().remove(0);
    assert_eq!(reading.board.cols(), [E; 4]);
    let squares = (0..4).flat_map(|row| (0..4).map(move |col| (row, col)));
    let forbidden: Vec<_> =
        squares.filter(|&(row, col)| reading.forbidden.contains(row, col)).collect();
    assert_eq!(forbidden, [(0, 1), (0, 2), (1, 1), (2, 0), (3, 1)]);

    let reading = read_all("n = 4\nblocked = [(0, 1), (2, 2)]").unwrap().remove(0);
    assert_eq!((reading.board.placed(), reading.forbidden.squares()), (0, &[(0, 1), (2, 2)][..]));

    let reader = Reader::default().blocked_symbol(Some('#'));
    let reading = reader.read_one("###\n.Q.\n..#".as_bytes(), None).unwrap();
    assert_eq!((reading.board.cols(), reading.forbidden.squares().len()), (&[E, 1, E][..], 4));
}

#[test]
fn endless_lines_are_refused_after_a_bounded_prefix() {
    for (prefix, pattern) in
        [("", "Q"), ("row,col\n", "1,"), ("{\"cols\":\"", "0 "), ("{\"x1\":", "["), ("[", "7")]
    {
        let body = pattern.repeat(4 << 20);
        let mut input = prefix.as_bytes().chain(body.as_bytes());
        assert!(matches!(
            format::read(&mut input, &ReadOptions::default()),
            Err(Error::Unreadable { .. })
        ));
        assert!(input.get_ref().1.len() > body.len() - (1 << 20), "{prefix}{pattern}");
    }
}

#[test]
fn sets_are_streamed() {
    let text = "1 3 0 2\n".repeat(1 << 20);
    let mut input = text.as_bytes();
    assert!(matches!(
        Reader::default().read_each(&mut input, |_| Err(Error::Cancelled)),
        Err(Error::Cancelled)
    ));
    assert!(input.len() > text.len() / 2);
}

#[test]
fn appended_arrays_are_all_read() {
    let mut bytes = Vec::new();
    for cols in [A, B] {
        format::write(&mut bytes, &board(&cols), Format::Npy, 0).unwrap();
    }
    assert_eq!(read_cols(&bytes).unwrap(), [A, B]);
    bytes.push(0);
    assert!(read_cols(&bytes).unwrap_err().contains("no array"));
}

proptest! {
    #![proptest_config(create_proptest_config(1500))]

    #[test]
    fn written_sets_read_back(n in 1..14u32, width in 1..14u32, count in prop::sample::select(&[1, 2, 3, 4, 5, 9, 70][..]), empty in 0..5, seed in 0..1000u64, base in 0..2u32) {
        let build_board = |seed| match empty {
            4 if n > 3 => build_puzzle(n, Start::Random, n, seed),
            _ => build_random_board(n, width.min(n), f64::from(empty % 4) / 3.0, seed),
        };
        let boards: Vec<Board> = (seed..seed + count).map(build_board).collect();
        for format in Format::ALL.into_iter().filter(|&format| n > 2 || format != Format::Txt) {
            let mut bytes = Vec::new();
            let mut writer = SetWriter::new(&mut bytes, format, n, base).unwrap();
            boards.iter().for_each(|board| writer.write_board(board).unwrap());
            writer.finish().unwrap();
            let found: Vec<_> = read_all(&bytes).unwrap().into_iter().map(|reading| reading.board).collect();
            prop_assert_eq!(&found, &boards, "{}", format);
        }
    }
}

proptest! {
    #![proptest_config(create_proptest_config(10_000))]

    #[test]
    fn mutated_documents_never_panic(
        samples in prop::collection::vec(prop::sample::select([SETS, DOCUMENTS].concat()), 1..3),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, prop::sample::select(&b"[](){}<>\"',;:|=/.-_#\\\n\r\t 0129Qe\xe2\xff"[..])), 0..6),
    ) {
        let mut bytes = samples.join("\n").into_bytes();
        for (index, removed_len, byte) in edits {
            let start = index.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed_len), [byte]);
        }
        for Reading { board, extra_queens, .. } in read_all(&bytes).unwrap_or_default() {
            prop_assert!(board.queens().chain(extra_queens).all(|(row, col)| row.max(col) < board.n()));
        }
    }
}
