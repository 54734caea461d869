//! The shaders' interfaces and arithmetic. `selftest` compares their results with the CPU's.

use super::*;
use crate::gpu::reflection::{assert_element_words, assert_matches_host};
use crate::gpu::{Dispatch, Downloader, Uploader, include_shaders};
use crate::initial::{InitialBoard, Start};
use crate::local_search::kernels::{BLOCK_BITS, CHAIN_GROUP_SIZE};
use crate::local_search::solve_with_restarts;
use crate::model::Board;
use crate::runtime::Cpu;
use crate::util::random::{SeedStream, hash, reduce_range};

#[test]
fn shaders_match_host() {
    let constants =
        [("UNASSIGNED_ROWS", unassign::UNASSIGNED_ROWS), ("SHARED_LINES", unassign::SHARED_LINES)];
    assert_matches_host(&unassign::get_shader(), &[unassign::Params::LAYOUT], &constants);
    let constants = [
        ("TILES_PER_WORKGROUP", greedy::TILES_PER_WORKGROUP),
        ("MAX_BATCH_ROWS", greedy::MAX_BATCH_ROWS),
        ("ASSIGNED_ROWS", greedy::ASSIGNED_ROWS),
    ];
    assert_matches_host(&greedy::get_shader(), &[greedy::Params::LAYOUT], &constants);
    assert_matches_host(&free_cols::get_shader(), &[free_cols::Params::LAYOUT], &[]);
    let constants = [("BLOCK_WORDS", BLOCK_BITS / 32), ("MEMBER_COUNT", pending::MEMBER_COUNT)];
    assert_matches_host(&pending::get_shader(), &[pending::Params::LAYOUT], &constants);
    let constants = [
        ("CHAIN_GROUP_SIZE", CHAIN_GROUP_SIZE),
        ("EVALUATED_CHAINS", eject::EVALUATED_CHAINS),
        ("FINISHED_CHAINS", eject::FINISHED_CHAINS),
    ];
    assert_matches_host(&eject::get_shader(), &[eject::Params::LAYOUT], &constants);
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
    for (n, start) in [
        (300_000, Start::Random),
        (30_002, Start::Paper { p: Some(1) }),
        (100_000, Start::default()),
    ] {
        let expected = solve(&Context::for_test(), &Cpu, n, start);
        Context::for_each_simd_level()
            .for_each(|context| assert_eq!(solve(&context, &Cpu, n, start), expected));
    }
}

#[test]
#[ignore = "needs an adapter"]
fn shader_arithmetic_does_not_overflow_on_the_largest_board() {
    let shader = Shader {
        name: "arithmetic",
        source: concat!(
            include_shaders!("shared/common", "local_search/tiling"),
            "struct Params { first_workgroup: u32, n: u32, residue_bits: u32, segment_residues: u32, kind: u32 }
            var<immediate> params: Params;
            @group(0) @binding(1) var<storage, read_write> cases: array<vec4u>;
            @compute @workgroup_size(WORKGROUP_SIZE)
            fn evaluate(@builtin(local_invocation_index) index: u32) {
                let square = Square(cases[index].x, cases[index].y);
                let bit = locate_line(params.kind, square, 0u);
                cases[index] = vec4u(bit.word_index, bit.mask, reduce_range(hash(square.row, square.col), square.row), 0u);
                report_completion(index);
            }",
        ),
        constants: Vec::new(),
        kernels: &["evaluate"],
        bindings: &["cases"],
        params_bytes: 20,
    };
    let (n, tiling) = (u32::MAX, Tiling::new(u32::MAX));
    let edges = [
        0,
        1,
        31,
        32,
        1 << 21,
        (1 << 31) - 1,
        1 << 31,
        (1 << 31) + 1,
        0xdead_beef,
        3 << 30,
        0xffe0_0000,
        0xffff_0000,
        n - 33,
        n - 3,
        n - 2,
        n - 1,
    ];
    let squares: Vec<_> = edges.iter().flat_map(|&row| edges.map(|col| [row, col, 0, 0])).collect();
    let (gpu, context) = (Gpu::for_test(), Context::for_test());
    let device = gpu.wait_for_device(&context).unwrap();
    let (program, buffer) =
        (device.get_program(&shader).unwrap(), device.create_storage_buffer("cases", 1024));
    let (stream, mut downloader) =
        (&mut Stream::new(device, &context).unwrap(), Downloader::new(4096));
    for kind in Line::ALL {
        let get_params = |first_workgroup| {
            [first_workgroup, n, tiling.residue_bits, tiling.modulus(), kind as u32]
        };
        let mut results = squares.clone();
        Uploader::new(4096).upload(stream, &squares, &buffer, 0).unwrap();
        stream
            .dispatch(
                &program,
                Dispatch::for_invocations("evaluate", 256, 1),
                get_params,
                [buffer.clone()],
            )
            .unwrap();
        downloader.request(stream, &buffer, 0, 1024).unwrap();
        downloader.receive(stream, &mut results).unwrap();
        for (&[row, col, ..], result) in squares.iter().zip(results) {
            let line = kind.index(n, row, col);
            let (residue, index) =
                ((line % u64::from(tiling.modulus())) as u32, (line >> tiling.residue_bits) as u32);
            let word_index = residue * 2 * tiling.get_residue_words64(kind) + index / 32;
            assert_eq!(
                result,
                [word_index, 1 << (index % 32), reduce_range(hash(row, col), row), 0]
            );
        }
    }
}
