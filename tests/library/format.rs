//! Reading and writing boards.

use crate::common::*;
use nqueens::format::{self, Format, Notation, ReadOptions, Reading};
use nqueens::{Board, Error};
use proptest::prelude::*;

const DEFAULTS: ReadOptions = ReadOptions { n: None, base: None, notation: None, partial: false };

fn read(text: impl AsRef<[u8]>, options: ReadOptions) -> nqueens::Result<Reading> {
    format::read(text.as_ref(), &options)
}

fn assert_reads(expected: &[u32], options: ReadOptions, texts: &[&str]) {
    let misread = |text: &&str| match read(text, options) {
        Ok(reading) if reading.board.cols() == expected => None,
        other => Some(format!("{text:?} gave {other:?}")),
    };
    let wrong: Vec<_> = texts.iter().filter_map(misread).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn write_to_bytes(board: &Board, format: Format, base: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    format::write(&mut bytes, board, format, base).unwrap();
    bytes
}

fn build_npy(dtype: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

const LISTS: &[&str] = &[
    "2 0 3 1",
    "3 1 4 2",
    "2\n0\n3\n1\n",
    "\u{feff}2\r\n0\r\n\r\n3\r\n1\r\n",
    "2\r0\r3\r1",
    "2;0;3;1;",
    "\"2\";\"0\";\"3\";\"1\";\"\"",
    "2\t0\t3\t1",
    "2 | 0 | 3 | 1",
    "[2, 0, 3, 1]",
    "(2, 0, 3, 1)",
    "{2,0,3,1}",
    "[[2, 0, 3, 1]]",
    "[\n  2,\n  0,\n  3,\n  1\n]\n",
    "[2 0\n 3 1]",
    "4\n2 0 3\n1",
    "\"2\",\"0\",\"3\",\"1\"",
    "\"2,0,3,1\"",
    "2.0e+00 0. 3.0 +1",
    "2\u{a0}0\u{a0}3\u{a0}1",
    "2,\n0,\n3,\n1,\n",
    "# four\n2 0 3 1 # done\n% more\n// and more",
    "col\n2\n0\n3\n1",
    "4 queens\n\n2 0 3 1",
    "1: 3 1 4 2",
    "[1] 3 1 4 2",
    "```csv\n2,0,3,1\n```",
    "Solution for N = 4:\n2 0 3 1",
    "Solution: 2 0 3 1\nTime: 0.1",
    "Résumé\n[2, 0, 3, 1]\nFound in 3 ms",
    "4\n2 0 3 1",
    "4\n[3, 1, 4, 2]",
    "N = 4\n2\n0\n3\n1",
    "q = [3, 1, 4, 2];\n----------\n==========",
    "n = 4;\nq = array1d(1..4, [3, 1, 4, 2]);",
    "int q[] = {2, 0, 3, 1};",
    "array([2, 0, 3, 1], dtype=uint32)",
    "[np.int64(2), np.int64(0), np.int64(3), np.int64(1)]",
    ",0\n0,2\n1,0\n2,3\n3,1",
    ",position\n0,3\n1,1\n2,4\n3,2",
    "queen,column\n1,3\n2,1\n3,4\n4,2",
    r#"{"n": 4, "time": [0.1], "solution": [2, 0, 3, 1]}"#,
    r#"{"base": 1, "Cols": [3, 1, 4, 2]}"#,
];

const PAIRS: &[&str] = &[
    "0 2\n1 0\n2 3\n3 1",
    "4,2\n3,4\n2,1\n1,3",
    "4\n0 2\n1 0\n2 3\n3 1",
    "0: 2\n1: 0\n2: 3\n3: 1",
    "{0=2, 1=0, 2=3, 3=1}",
    "Row 0: Column 2\nRow 1: Column 0\nQueen 3: row 2, col 3\nrow=3 col=1",
    "   row  col\n0    1    3\n1    2    1\n2    3    4\n3    4    2",
    "{0: 2, 1: 0, 2: 3, 3: 1}",
    "[(0, 2), (1, 0), (2, 3), (3, 1)]",
    "(1,3) (2,1) (3,4) (4,2)",
    "[[0,2],[1,0],[2,3],[3,1]]",
    "[0 2; 1 0; 2 3; 3 1]",
    "row,col\n0,2\n1,0\n2,3\n3,1",
    "Column;Row\n2;0\n0;1\n3;2\n1;3",
    "col row\n2 0\n0 1\n3 2\n1 3",
    "My queens,,\n,,\nname,ROW,Col\n\"a, b\",1,3\nc,2,1\n,,\nd,3,4\ne,4,2",
    ",row,col\n0,3,1\n1,2,3\n2,1,0\n3,0,2",
    ",0,1\n0,0,2\n1,1,0\n2,2,3\n3,3,1",
    ",0,2\n,1,0\n,2,3\n,3,1",
    "| row | col |\n|---|---|\n| 0 | 2 |\n| 1 | 0 |\n| 2 | 3 |\n| 3 | 1 |",
    "Queen 1: (0, 2)\nQueen 2: (1, 0)\nQueen 3: (2, 3)\nQueen 4: (3, 1)",
    r#"{"0": 2, "1": 0, "2": 3, "3": 1}"#,
    r#"[{"row":0,"col":2},{"col":0,"row":1},{"row":2,"col":3},{"row":3,"col":1}]"#,
    r#"{"queens": [[1,3],[2,1],[3,4],[4,2]]}"#,
    "language Essence 1.3\n$ four\nletting n be 4\nletting init be [[0, 2], [1, 0],\n [2, 3], [3, 1]]",
];

const SQUARES: &[&str] = &[
    "..Q.\nQ...\n...Q\n.Q..",
    "Four\n4\n_ _ q _\nq _ _ _\n_ _ _ q\n_ q _ _\n\nSolved",
    "- - Q -\nQ - - -\n- - - Q\n- Q - -",
    "--X-\nX---\n---X\n-X--",
    "· · ♛ ·\n♕ · · ·\n· · · ♛\n· ♛ · ·",
    "0 0 1 0\n1 0 0 0\n0 0 0 1\n0 1 0 0",
    "0010\n1000\n0001\n0100",
    "0 0 Q 0\nQ 0 0 0\n0 0 0 Q\n0 Q 0 0",
    "[[0. 0. 1. 0.]\n [1. 0. 0. 0.]\n [0. 0. 0. 1.]\n [0. 1. 0. 0.]]",
    ",,Q,\nQ,,,\n,,,Q\n,Q,,",
    "  a b c d\n4 . . Q .\n3 Q . . .\n2 . . . Q\n1 . Q . .\n  a b c d",
    "+---+---+---+---+\n|   |   | Q |   |\n+---+---+---+---+\n| Q |   |   |   |\n|   |   |   | Q |\n|   | Q |   |   |\n+---+---+---+---+",
    r#"["..Q.","Q...","...Q",".Q.."]"#,
    r#"[["..Q.","Q...","...Q",".Q.."]]"#,
    "[\n \"..Q.\",\n \"Q...\",\n \"...Q\",\n \".Q..\"\n]",
    "[['.', '.', 'Q', '.'], ['Q', '.', '.', '.'], ['.', '.', '.', 'Q'], ['.', 'Q', '.', '.']]",
    r#"{"board": ["..Q.","Q...","...Q",".Q.."]}"#,
    "2Q1/Q3/3Q/1Q2",
    "* * Q *\nQ * * *\n* * * Q\n* Q * *",
    "XXQX\nQXXX\nXXXQ\nXQXX",
    "##Q#\nQ###\n###Q\n#Q##",
    ",0,1,2,3\n0,0,0,1,0\n1,1,0,0,0\n2,0,0,0,1\n3,0,1,0,0",
    "0,1,2,3\n0,0,1,0\n1,0,0,0\n0,0,0,1\n0,1,0,0",
    "[| 0, 0, 1, 0\n | 1, 0, 0, 0\n | 0, 0, 0, 1\n | 0, 1, 0, 0 |]",
    "[[False, False, True, False], [True, False, False, False], [False, False, False, True], [False, True, False, False]]",
    "# a position\n2q1/q3/3q/1q2 b - - 0 1",
    "[FEN \"2Q1/Q3/3Q/1Q2 w - - 0 1\"]",
];

#[test]
fn every_notation_gives_the_same_board() {
    assert_reads(&[2, 0, 3, 1], DEFAULTS, &[LISTS, PAIRS, SQUARES].concat());
    let utf_16: Vec<u8> = "\u{feff}2 0 3 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf_16, DEFAULTS).unwrap().board.cols(), [2, 0, 3, 1]);
    assert_eq!(read(b"R\xe9sum\xe9\nrow,col\n0,0", DEFAULTS).unwrap().board.cols(), [0]);
}

#[test]
fn partial_boards_read_in_every_notation() {
    let expected = [2, E, E, 1];
    assert_reads(
        &expected,
        DEFAULTS,
        &[
            "xxQx\nx.xx\n.x..\nxQxx",
            "2\n_\n-1\n1",
            "[2, null, None, 1]",
            "q = [3, _, _, 2];",
            "row,col\n0,2\n1,\n2,_\n3,1",
            "..Q.\n....\n....\n.Q..",
            "--Q-\n----\n----\n-Q--",
            "2Q1/4/4/1Q2",
            "letting n = 4\nletting init = [[0, 2], [3, 1]]",
            r#"{"n": 4, "queens": [{"row": 0, "col": 2}, {"row": 3, "col": 1}]}"#,
        ],
    );
    assert_reads(
        &expected,
        ReadOptions { base: Some(0), ..DEFAULTS },
        &["2 _ _ 1", "2 . . 1", "2.0\n\"\"\nnan\n1.0"],
    );
    assert_reads(&expected, ReadOptions { base: Some(1), ..DEFAULTS }, &["3 0 0 2", "3 _ 0 2"]);
    assert_reads(
        &expected,
        ReadOptions { n: Some(4), ..DEFAULTS },
        &["0,2\n3,1", "(1, 3), (4, 2)", "4\n2\n_\n_\n1"],
    );
    assert_reads(&[E, 2, E, E], DEFAULTS, &["letting n = 4\nletting init = [[1, 2]]"]);
    assert_reads(
        &[E; 3],
        DEFAULTS,
        &["letting n = 3\nletting init = []", "3/3/3", "...\n...\n...", "_\n_\n_"],
    );
}

#[test]
fn reading_reports_its_notation_and_base() {
    let reading = read("3 1 4 2", DEFAULTS).unwrap();
    assert_eq!((reading.notation, reading.base, reading.base_assumed), (Notation::List, 1, false));
    assert!(read("[-1, 1, -1, -1]", DEFAULTS).unwrap().base_assumed);
    let could_be_a_size = read("4\n1\n3\n0\n2\n", DEFAULTS).unwrap();
    assert!(could_be_a_size.board.n() == 5 && could_be_a_size.warnings[0].contains("`n` 4"));
}

#[test]
fn faults_and_ambiguities_are_named() {
    let deep = "[".repeat(100_000);
    let deep_json = r#"{"board":"#.repeat(100_000);
    let cases = [
        ("", "holds no board"),
        ("just words\n", "holds no board"),
        ("\0\u{1}", "neither text"),
        ("2 0\n3 z", "line 2: \"z\" is not a column"),
        ("2\n0\n3\nl", "line 4: \"l\""),
        ("2x\n0\n3\n1", "line 1: \"2x\""),
        ("2 0 1.5 1", "1.5 is not"),
        ("2 0 -2 1", "-2 is not"),
        ("2 4 1 3\n2", "line 2"),
        ("[0,1,0,0,0,0,0,1,1,0,0,0,0,0,1,0]", "`notation`"),
        ("□■□□\n□□□■\n■□□□\n□□■□", "with Q"),
        ("[2 0 ... 3 1]", "not printed"),
        ("2\n#N/A\n0", "#N/A"),
        ("row,col\n0,0\n#REF!,1", "line 3"),
        ("row\n0\n1", "\"row\" is not a column"),
        ("2 0 3\n1", "line 1"),
        ("q = [2, z, 3];", "\"z\""),
        ("2\n0\n7\n1", "line 3: column 7 in row 2 is off a board of 4"),
        ("1 0 99999999999", "largest board"),
        ("[2, 0, 3", "never closed"),
        ("[2, 0)", "closes nothing"),
        (r#"{"cols": [1"#, "never closed"),
        ("2,,3,1", "write _"),
        ("\"2\",\"\",\"3\",\"1\"", "write _"),
        ("1 3 0 2 ４", "\"４\" is not a column"),
        ("5\n2 0 3 1", "has 4 rows"),
        ("4000000000\n2 0 3 1", "has 4 rows"),
        (&deep, "nested"),
        (&deep_json, "nested"),
        ("0,2\n3,1", "`n`"),
        ("n = 8\n(1, 2), (3, 5)", "`base`"),
        ("1 0\n0 1", "`notation`"),
        ("1 3 0 2\n2 0 3 1", "more than one"),
        ("[1, 3, 0, 2]\nSolution two\n[2, 0, 3, 1]", "more than one"),
        ("0,2\n1\n2,3\n3,1", "line 2"),
        ("row,col\n0,1\nx,0", "line 3"),
        ("..Q.\nQ..\n...Q\n.Q..", "line 2"),
        ("..Q.\nQ...\n...Q", "3 rows of 4"),
        ("..Q.\nQ.z.\n...Q\n.Q..", "line 2: 'z'"),
        ("0 0 1\n1 0 0", "2 rows of 3"),
        ("2Q1/Q3/3K/1Q2", "\"K\""),
        ("2Q1/Q2/3Q/1Q2", "row 1"),
        ("Q4000000000/4000000001 w - -", "2 rows"),
    ];
    let wrong: Vec<_> = cases
        .iter()
        .filter_map(|(text, cause)| match read(text, DEFAULTS) {
            Err(error @ Error::Unreadable { .. }) if error.to_string().contains(cause) => None,
            other => Some(format!("{:?} gave {other:?}", &text[..text.len().min(60)])),
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    for gaps in ["0,,,", "0\t\t\t", "1\t\t0\t2", "1\n\n0\n2", ",1,0"] {
        let error = read(gaps, ReadOptions { partial: true, ..DEFAULTS }).unwrap_err();
        assert!(error.to_string().contains("write _"), "{gaps:?}: {error}");
    }
    let zeros = read("3 0 0 2", ReadOptions { partial: true, ..DEFAULTS }).unwrap_err();
    assert!(zeros.to_string().contains("`base` 1"));
    for text in ["Q.Q\n...\n...", "Q1Q/3/3", "0,0\n0,2\n2,1"] {
        assert!(
            matches!(read(text, DEFAULTS), Err(Error::SharedRow { row: 0, cols: [0, 2] })),
            "{text}"
        );
    }
}

#[test]
fn npy_reads_in_any_type_and_shape() {
    let wide = |bytes: fn(i64) -> [u8; 8]| [2, -1, 3, 1].map(bytes).concat();
    let arrays = [
        build_npy("|i1", "False", "(4,)", &[2, 255, 3, 1]),
        build_npy(">i2", "False", "(4, 1)", &[0, 2, 255, 255, 0, 3, 0, 1]),
        build_npy("<i8", "False", "(4,)", &wide(i64::to_le_bytes)),
        build_npy("<f8", "False", "(1, 4)", &wide(|col| (col as f64).to_le_bytes())),
        build_npy("<f2", "False", "(4L,)", &[0, 0x40, 0, 0xbc, 0, 0x42, 0, 0x3c]),
        build_npy("|i1", "True", "(4, 2)", &[0, 1, 2, 3, 2, 255, 3, 1]),
        build_npy("|b1", "False", "(4, 4)", &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0]),
    ];
    for array in arrays {
        assert_eq!(read(array, DEFAULTS).unwrap().board.cols(), [2, E, 3, 1]);
    }
    let faults = [
        (build_npy("<u4", "False", "(4000000000,)", &[0; 16]), "ends before"),
        (build_npy("<u4", "False", "(99999999999, 99999999999)", &[]), "larger than any"),
        (build_npy("<u4", "False", "(1,)", &[255; 4]), "largest board"),
        (build_npy("<U1", "False", "(1,)", &[0; 4]), "not whole numbers"),
        (build_npy("<u4", "False", "(0,)", &[]), "no board"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "too long"),
    ];
    for (array, cause) in faults {
        assert!(read(array, DEFAULTS).unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn formats_are_as_documented() {
    let text = |format| String::from_utf8(write_to_bytes(&board(&[2, E, 0]), format, 1)).unwrap();
    assert_eq!(text(Format::Txt), "# base 1\n3\n_\n1\n");
    assert_eq!(text(Format::Json), "{\"n\":3,\"base\":1,\"cols\":[3,null,1]}\n");
    assert_eq!(text(Format::Csv), "row,col\n1,3\n2,\n3,1\n");
    assert_eq!(text(Format::Grid), ". . Q\n. . .\nQ . .\n");
    assert_eq!(text(Format::Fen), "2Q/3/Q2 w - - 0 1\n");
    assert!(format::write(Vec::new(), &Board::empty(10_001).unwrap(), Format::Grid, 0).is_err());

    let mut slice = Vec::new();
    format::write_explicit(&mut slice, 10u64.pow(18), 5_000_000_000..5_000_000_001, Format::Npy, 0)
        .unwrap();
    assert!(
        String::from_utf8_lossy(&slice).contains("'<u8'")
            && slice.ends_with(&10_000_000_001u64.to_le_bytes())
    );
}

#[test]
fn boards_longer_than_any_buffer_read_back() {
    let board = build_random_board(150_000, 150_000, 0.01, 0);
    for format in Format::ALL.into_iter().filter(|&format| format != Format::Grid) {
        assert_eq!(
            read(write_to_bytes(&board, format, 0), DEFAULTS).unwrap().board,
            board,
            "{format:?}"
        );
    }
    assert_eq!(
        read(format!("[{}]", board.to_string().replace(' ', ", ").replace('_', "null")), DEFAULTS)
            .unwrap()
            .board,
        board
    );
    let sparse = build_random_board(400, 400, 0.99, 1);
    assert_eq!(read(write_to_bytes(&sparse, Format::Grid, 0), DEFAULTS).unwrap().board, sparse);
}

proptest! {
    #![proptest_config(create_proptest_config(3000))]

    #[test]
    fn what_is_written_reads_back(n in 1..24u32, width in 1..24u32, empty in 0..3, seed: u64, base in 0..2u32) {
        let board = build_random_board(n, width.min(n), f64::from(empty) / 2.0, seed);
        for format in Format::ALL {
            // A full list with neither a 0 nor an N has the same conflicts in either base.
            let is_ambiguous = matches!(format, Format::Txt | Format::Npy) && board.placed() == n && !board.cols().contains(&(n - 1));
            let options = ReadOptions { base: is_ambiguous.then_some(base), ..DEFAULTS };
            prop_assert_eq!(&read(write_to_bytes(&board, format, base), options).unwrap().board, &board, "{:?}", format);
        }
    }

    #[test]
    fn mutated_files_never_panic(
        sample in prop::sample::select([LISTS, PAIRS, SQUARES].concat()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"[](){}\"',;:|=/.-_#\n\r 0129Qe\xe2\xff"[..])), 1..5),
        n in prop::option::of(1..6u32),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for (at, byte) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..at + usize::from(byte % 2), [byte]);
        }
        if let Ok(Reading { board, .. }) = read(&bytes, ReadOptions { n, ..DEFAULTS }) {
            prop_assert!(n.is_none_or(|n| n == board.n()) && board.queens().all(|(_, col)| col < board.n()));
        }
    }
}
