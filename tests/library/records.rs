//! Every record gets a verdict, whatever happens to one of its tokens.

use crate::common::*;
use nqueens::format::{Fields, Reader, Reading, Record, Selection};
use nqueens::{Board, Start};
use proptest::prelude::*;

/// The text before a board, that of each row, that between rows, and that after the board.
/// `R` and `C` are the row and column, `K` the column from 1, `A` a square, `G` a grid's squares,
/// `B` those as 0 and 1, and `F` a FEN rank.
const NOTATIONS: &[[&str; 4]] = &[
    ["", "$C", " ", "\n"],
    ["", "$K", ",", "\n"],
    ["Solution 7: ", "$C", " ", " (12 steps)\n"],
    ["Found ", "$C", " ", " after 12 steps\n"],
    ["So the answer is [", "$C", ", ", "].\n"],
    ["#### ", "$C", ",", "\n"],
    ["<answer>", "$C", ",", "</answer>\n"],
    ["q = [", "$K", ", ", "];\n----------\n"],
    ["{\"id\": 3, \"cols\": [", "$C", ",", "]}\n"],
    ["{\"reply\": \"Try ", "$C", " ", " now or never\"}\n"],
    ["", "$C", "\n", "\n\n"],
    ["", "$R $C", "\n", "\n\n"],
    ["", "($R, $C)", " ", "\n"],
    ["", "- ($R, $C)", "\n", "\n\n"],
    ["[", "[$R,$C]", ",", "]\n"],
    ["{", "$R: $C", ", ", "}\n"],
    ["", "queen($R,$C)", " ", "\n"],
    ["", "Row $R: Column $C", "\n", "\n\n"],
    ["", "q[$R] = $C", "\n", "\n\n"],
    ["[", "{\"row\": $R, \"col\": $C}", ", ", "]\n"],
    ["row,col\n", "$R,$C", "\n", "\n\n"],
    ["| col | row |\n|--|--|\n", "| $C | $R |", "\n", "\n\n"],
    ["", "$A", " ", "\n"],
    ["", "$G", "\n", "\n\n"],
    ["", "$B", "\n", "\n\n"],
    ["[", "[$B]", "\n ", "]\n"],
    ["", "$F", "/", " w - - 0 1\n"],
    ["", "$F", "/", "\n"],
];

/// Writes `board` with each token between two `~`.
fn format_board(board: &Board, [prefix, template, separator, suffix]: [&str; 4]) -> String {
    let n = board.n();
    let format_row = |(row, col): (u32, u32)| {
        let format_squares = |queen, empty| {
            Vec::from_iter((0..n).map(|index| if index == col { queen } else { empty })).join("~ ~")
        };
        let format_gap = |len| if len == 0 { String::new() } else { format!("{len}") };
        let tokens = [
            ("$R", row.to_string()),
            ("$C", col.to_string()),
            ("$K", (col + 1).to_string()),
            ("$A", format!("{}{}", char::from(b'a' + col as u8), n - row)),
            ("$G", format_squares("Q", ".")),
            ("$B", format_squares("1", "0")),
            ("$F", format!("{}Q{}", format_gap(col), format_gap(n - col - 1))),
        ];
        let fill = |text: String, (name, token)| text.replace(name, &format!("~{token}~"));
        tokens.into_iter().fold(template.to_owned(), fill)
    };
    format!("{prefix}{}{suffix}", Vec::from_iter(board.queens().map(format_row)).join(separator))
}

fn read_records(text: &str, fields: Fields) -> Vec<Record> {
    let mut records = Vec::new();
    let keep = |record| {
        records.push(record);
        Ok(())
    };
    Reader::default().read_records(text.as_bytes(), fields, keep).unwrap();
    records
}

/// The boards of `text`, unless a record is malformed.
fn read_boards(text: &str) -> Option<Vec<Reading>> {
    read_records(text, Fields::default()).into_iter().map(|record| record.reading.ok()).collect()
}

/// Three solutions in one notation, split so that the odd parts are tokens, the index of one,
/// and the separator that an added token needs.
fn generate_file() -> impl Strategy<Value = (Vec<Board>, Vec<String>, usize, &'static str)> {
    let inputs = (5..13u32, 0..100u64, prop::sample::select(NOTATIONS), any::<usize>());
    inputs.prop_map(|(n, seed, notation, position)| {
        let boards =
            Vec::from_iter((seed..seed + 3).map(|seed| build_puzzle(n, Start::Random, n, seed)));
        let text = String::from_iter(boards.iter().map(|board| format_board(board, notation)));
        let parts = Vec::from_iter(text.split('~').map(str::to_owned));
        let index = 1 + 2 * (position % (parts.len() / 2));
        let has_one_token = ["$C", "$K", "$A", "$F"].contains(&notation[1]);
        (boards, parts, index, if has_one_token { notation[2] } else { " " })
    })
}

proptest! {
    #![proptest_config(create_proptest_config(3000))]

    #[test]
    fn corrupted_token_never_leaves_a_file_valid(
        (boards, mut parts, index, _) in generate_file(),
        token in prop::sample::select(&["z", "O", "?", "-2", "1.5", "77", "3x", "inf", "#REF!"][..]),
    ) {
        let found = read_boards(&parts.concat()).unwrap_or_default();
        prop_assert!(found.iter().map(|reading| &reading.board).eq(&boards), "{}", parts.concat());
        parts[index] = token.to_owned();
        prop_assert!(read_boards(&parts.concat()).is_none(), "{}", parts.concat());
    }

    #[test]
    fn dropped_or_added_token_makes_no_other_vanish((boards, mut parts, index, separator) in generate_file(), is_added: bool) {
        parts[index] = if is_added { format!("{0}{1}{0}", parts[index], separator) } else { String::new() };
        let text = parts.concat();
        if let Some(found) = read_boards(&text) {
            let count_queens = |reading: &Reading| reading.board.placed() as usize + reading.extra_queens.len();
            let (queen_count, original_count) = (found.iter().map(count_queens).sum::<usize>(), 3 * boards[0].n() as usize);
            prop_assert!(found.len() >= 3, "{}", text);
            prop_assert!(queen_count >= if is_added { original_count + 1 } else { original_count - 1 }, "{}", text);
        }
    }
}

#[test]
fn malformed_record_stops_neither_the_others_nor_a_selection() {
    let text = "1 3 0 2\n2 0 x 1\n2 0 3 1";
    let records = read_records(text, Fields::default());
    let verdicts =
        Vec::from_iter(records.iter().map(|it| (it.number, it.line, it.reading.is_ok())));
    assert_eq!(verdicts, [(1, Some(1), true), (2, Some(2), false), (3, Some(3), true)]);
    let select = |selection| Reader::default().read_one(text.as_bytes(), Some(selection));
    assert_eq!(select(Selection::Last).unwrap().board.cols(), [2, 0, 3, 1]);
    assert!(select(Selection::Number(2)).is_err());
}

#[test]
fn declarations_hold_in_any_order_and_only_for_their_object() {
    let text = r#"{"boards": [[0,1,0],[0,0,1],[1,0,0]], "blocked": [[2, 2]]} {"cols": [0, 1, 0]}"#;
    let found = read_boards(text).unwrap();
    assert!(found.iter().map(|reading| reading.forbidden.squares().len()).eq([1, 1, 1, 0]));
    assert_eq!(found[2].board.cols(), [1, 0, 0]);
}

#[test]
fn field_gives_each_object_or_row_one_record() {
    let json = r#"{"task": [1, null, null, null], "reply": "<answer>1 3 0 2</answer> not 0 1 2 3"}
        {"task": [1, null, null, null], "reply": "I give up after 2 tries.", "cols": [1, 3, 0, 2]}
        {"task": [1, null, null, null]}
        {"reply": "[0, 1, 2, 3] fails.\n# Final\n..Q.\nQ...\n...Q\n.Q..", "task": ".Q..\n....\n....\n...."}"#;
    let csv =
        "Task;Reply\n1 -1 -1 -1;1302\n1 -1 -1 -1;\n1 -1 -1 -1;none\n1Q2/4/4/4;\"So:\n2 0 3 1\"";
    for text in [json, csv] {
        let records = read_records(text, Fields { board: Some("reply"), puzzle: Some("task") });
        let boards = records.iter().map(|it| Some(it.reading.as_ref().ok()?.board.cols()));
        assert_eq!(
            Vec::from_iter(boards),
            [Some(&[1, 3, 0, 2][..]), None, None, Some(&[2, 0, 3, 1])]
        );
        for index in [0, 3] {
            let puzzle = records[index].puzzle.as_deref().unwrap().as_ref().unwrap();
            assert_eq!(puzzle.board.cols(), [1, E, E, E]);
        }
    }
}
