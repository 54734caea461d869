use super::*;
use crate::gpu::Gpu;
use crate::gpu::reflection::assert_portable;
use crate::runtime::Cpu;

const MOVES: [Moves; 2] = [Moves::Pivot, Moves::Vacancy];

/// The state and the sums of three chains after a hot, a warm and a cold stage.
fn run_chains(
    context: &Context,
    backend: &dyn ChainBackend,
    n: u32,
    moves: Moves,
) -> (Chains, Vec<StageSums>) {
    let stages = [(0..3, u32::MAX), (3..9, 1 << 30), (9..40, 1 << 26)]
        .map(|(sweeps, weight)| Stage { sweeps, weight });
    let mut chains = Chains::new(context, n, moves, 7, 5..8).unwrap();
    let (proposals, first_count) =
        (ProposalCounter { context, expected_count: 0.0 }, context.counters.swaps.get());
    let sums = backend.advance_chains(context, &mut chains, &stages, &proposals).unwrap();
    assert_eq!(context.counters.swaps.get() - first_count, 3 * 40 * u64::from(n));
    (chains, sums)
}

#[test]
fn tracked_energy_is_the_number_of_attacking_pairs() {
    for context in Context::for_each_simd_level() {
        for (n, moves) in
            [1, 2, 5, 32, 33, 200].into_iter().flat_map(|n| MOVES.map(|moves| (n, moves)))
        {
            for chain in run_chains(&context, &Cpu, n, moves).0.iter_mut() {
                let cols = &chain.cols[usize::from(moves == Moves::Vacancy)..];
                let pairs = (0..cols.len()).flat_map(|row| (0..row).map(move |other| (row, other)));
                let attacks = pairs.filter(|&(row, other)| {
                    cols[row].abs_diff(cols[other]) as usize == row - other
                });
                assert_eq!(*chain.energy as usize, attacks.count(), "N = {n}, {moves:?}");
            }
        }
    }
}

#[test]
fn corrupted_chain_fails_its_check() {
    let context = Context::for_test();
    for (index, value) in [(1, 1000), (2, 50)] {
        let (mut chains, _) = run_chains(&context, &Cpu, 50, Moves::Pivot);
        chains.check_energies(&context).unwrap();
        chains.words[index] = value;
        assert!(chains.check_energies(&context).is_err());
    }
}

#[test]
fn shader_is_portable() {
    for (n, moves) in [1024, 1025].into_iter().zip(MOVES) {
        assert_portable(&gpu::get_shader(n, moves));
    }
}

#[test]
#[ignore = "needs an adapter"]
fn speculation_gives_the_sequential_chain() {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    for (n, moves) in
        [1, 4, 32, 33, 1024, 1025].into_iter().flat_map(|n| MOVES.map(|moves| (n, moves)))
    {
        let [(expected, expected_sums), (found, sums)] = [&Cpu as &dyn ChainBackend, &gpu]
            .map(|backend| run_chains(&context, backend, n, moves));
        assert!(found.words == expected.words, "N = {n}, {moves:?}");
        assert_eq!(sums, expected_sums, "N = {n}, {moves:?}");
    }
}

/// The density of queens in 5 by 5 cells, after chains that start from `cols`.
fn compute_density(cols: Option<&[u32]>, sweep_count: u32) -> [f64; 25] {
    let (context, n) = (Context::for_test(), 100);
    let mut chains =
        Chains::new(&context, n, Moves::Pivot, cols.is_some().into(), 0..1000).unwrap();
    for mut chain in chains.iter_mut() {
        if let Some(cols) = cols {
            chain.cols.copy_from_slice(cols);
            chain.recompute_counters(Moves::Pivot).unwrap();
        }
    }
    let stage = Stage { sweeps: 0..sweep_count, weight: get_final_weight(n) };
    let proposals = ProposalCounter { context: &context, expected_count: 0.0 };
    Cpu.advance_chains(&context, &mut chains, &[stage], &proposals).unwrap();
    let mut density = [0.0; 25];
    for chain in chains.iter_mut() {
        (0..)
            .zip(&*chain.cols)
            .for_each(|(row, col)| density[(row / 20 * 5 + col / 20) as usize] += 1.0);
    }
    density
}

#[test]
fn default_chain_is_independent_of_a_stair_step_start() {
    let stair_steps: Vec<_> = (1..100).step_by(2).chain((0..100).step_by(2)).collect();
    let sweep_count = SampleOptions::new().get_sweeps(100);
    let expected = compute_density(None, sweep_count);
    let compute_chi_square = |sweep_count| -> f64 {
        let cells = compute_density(Some(&stair_steps), sweep_count).into_iter().zip(expected);
        cells.map(|(found, expected)| (found - expected).powi(2) / (found + expected)).sum()
    };
    // The margins are fixed, which leaves 16 degrees of freedom.
    let [short, default] = [sweep_count / 16, sweep_count].map(compute_chi_square);
    assert!(short > 100.0 && default < 40.0, "{short}, {default}");
}
