//! The shaders' interfaces and arithmetic. `selftest` compares their results with the CPU's.

use super::*;
use crate::gpu::reflection::{assert_element_words, assert_portable};
use crate::gpu::{Dispatch, Downloader, Uploader};
use crate::initial::{InitialBoard, Start};
use crate::local_search::solve_with_restarts;
use crate::model::Board;
use crate::runtime::{Context, Cpu};
use crate::util::random::{SeedStream, hash, reduce_range};

#[test]
fn shaders_are_portable() {
    list_shaders().iter().for_each(assert_portable);
    assert_element_words(&eject::get_shader(), "Candidate", eject::CANDIDATE_WORDS);
    assert_element_words(&eject::get_shader(), "ChainState", eject::CHAIN_STATE_WORDS);
}

fn solve(context: &Context, backend: &dyn SearchBackend, n: u32, start: Start) -> (Board, u64) {
    let get_initial = |_, seeds: &mut SeedStream| InitialBoard::new(start, n, seeds);
    let (solution, _) =
        solve_with_restarts(context, backend, &mut SeedStream::new(n.into()), get_initial).unwrap();
    (solution.check(context).unwrap(), context.counters.candidates.get())
}

#[test]
fn simd_level_does_not_change_the_board() {
    let paper = Start::Paper { p: Some(1) };
    for (n, start) in [(300_000, Start::Random), (30_002, paper), (100_000, Start::default())] {
        let expected = solve(&Context::for_test(), &Cpu, n, start);
        Context::for_each_simd_level()
            .for_each(|context| assert_eq!(solve(&context, &Cpu, n, start), expected));
    }
}

#[test]
#[ignore = "needs an adapter"]
fn shader_arithmetic_does_not_overflow_on_the_largest_board() {
    shader_struct! { struct Params { n: u32, lines: SetParams, kind: u32 } }
    let shader = Shader::new::<Params>(concat!(
        include_str!("../../../shaders/local_search/tiling.wgsl"),
        "@group(0) @binding(1) var<storage, read_write> cases: array<vec4u>;
        \nfn kernel_evaluate(index: u32) {
            let square = Square(cases[index].x, cases[index].y);
            let bit = locate_line(params.kind, square, 0u);
            let random = reduce_range(hash(square.row, square.col), square.row);
            cases[index] = vec4u(bit.word_index, bit.mask, random, 0u);
        }",
    ));
    let (n, tiling @ Tiling { residue_bits, .. }) = (u32::MAX, Tiling::new(u32::MAX));
    let low = [0, 1, 31, 32, 1 << 21, (1 << 31) - 1, 1 << 31, (1 << 31) + 1];
    let high = [0xdead_beef, 3 << 30, 0xffe0_0000, 0xffff_0000, n - 33, n - 3, n - 2, n - 1];
    let edges = [low, high].concat();
    let squares: Vec<_> =
        itertools::iproduct!(&edges, &edges).map(|(&row, &col)| [row, col, 0, 0]).collect();
    let (gpu, context) = (Gpu::for_test(), Context::for_test());
    let device = gpu.wait_for_device(&context).unwrap();
    let program = device.get_program(&shader).unwrap();
    let buffer = device.create_storage_buffer("cases", 1024);
    let (stream, mut downloader) =
        (&mut Stream::new(device, &context).unwrap(), Downloader::new(4096));
    let lines = SetParams { residue_bits, segment_residues: tiling.modulus(), first_residue: 0 };
    for kind in Line::ALL {
        let (mut results, dispatch) =
            (squares.clone(), Dispatch::for_invocations("evaluate", 256, 1));
        Uploader::new(4096).upload(stream, &squares, (&buffer, 0)).unwrap();
        let params = Params { n, lines, kind: kind as u32 };
        stream.dispatch(&program, dispatch, params, &[&buffer]).unwrap();
        downloader.request(stream, (&buffer, 0), 1024).unwrap();
        downloader.receive(stream, &mut results).unwrap();
        for (&[row, col, ..], result) in squares.iter().zip(results) {
            let line = kind.index(n, row, col);
            let (residue, index) =
                ((line % u64::from(tiling.modulus())) as u32, (line >> tiling.residue_bits) as u32);
            let word_index = residue * 2 * tiling.get_residue_words64(kind) + index / 32;
            let random = reduce_range(hash(row, col), row);
            assert_eq!(result, [word_index, 1 << (index % 32), random, 0]);
        }
    }
}
