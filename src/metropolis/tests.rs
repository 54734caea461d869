use super::*;
use crate::cpu::Cpu;
use crate::gpu::Gpu;
use crate::gpu::reflection::assert_matches_host;

/// The state and the sums of three chains after a hot, a warm and a cold stage.
fn run_chains(context: &Context, backend: &dyn ChainBackend, n: u32) -> (Chains, Vec<StageSums>) {
    let stages = [(0..3, u32::MAX), (3..9, 1 << 30), (9..40, 1 << 26)]
        .map(|(sweeps, weight)| Stage { sweeps, weight });
    let mut chains = Chains::new(context, n, 7, 5..8).unwrap();
    let sums = backend.advance_chains(context, &mut chains, &stages).unwrap();
    (chains, sums)
}

#[test]
fn tracked_energy_is_the_number_of_attacking_pairs() {
    for context in Context::for_each_simd_level() {
        for n in [1, 2, 5, 32, 33, 200] {
            for chain in run_chains(&context, &Cpu, n).0.iter_mut() {
                let cols = &*chain.cols;
                let pairs = (0..cols.len()).flat_map(|row| (0..row).map(move |other| (row, other)));
                let attacks = pairs.filter(|&(row, other)| {
                    cols[row].abs_diff(cols[other]) as usize == row - other
                });
                assert_eq!(*chain.energy as usize, attacks.count(), "N = {n}");
            }
        }
    }
}

#[test]
fn corrupted_chain_fails_its_check() {
    let context = Context::for_test();
    for (index, value) in [(1, 1000), (2, 50)] {
        let (mut chains, _) = run_chains(&context, &Cpu, 50);
        chains.check_energies(&context).unwrap();
        chains.words[index] = value;
        assert!(chains.check_energies(&context).is_err());
    }
}

#[test]
fn shader_matches_the_host() {
    for n in [1024, 1025] {
        assert_matches_host(&gpu::get_shader(n), &[gpu::Params::LAYOUT], &[]);
    }
}

#[test]
#[ignore = "needs an adapter"]
fn speculation_gives_the_sequential_chain() {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    for n in [1, 4, 32, 33, 1024, 1025] {
        let [(expected, expected_sums), (found, sums)] =
            [&Cpu as &dyn ChainBackend, &gpu].map(|backend| run_chains(&context, backend, n));
        assert!(found.words == expected.words, "N = {n}");
        assert_eq!(sums, expected_sums, "N = {n}");
    }
}
