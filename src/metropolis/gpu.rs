//! Runs chains with `shaders/metropolis/chain.wgsl`.

use super::chains::{HEADER_WORDS, get_chain_words};
use super::{
    ChainBackend, Chains, MAX_DELTA, MAX_WINDOW_LEN, Moves, ProposalCounter, Stage, StageSums, cpu,
    get_window_count, get_window_len,
};
use crate::error::{Result, check_invariant};
use crate::gpu::{
    Dispatch, Downloader, Gpu, Shader, Stream, Uploader, build_shader, shader_struct,
};
use crate::runtime::Context;

/// A buffer has at most 64 MiB unless it holds one chain, which fits the smallest binding limit too.
const MAX_BATCH_WORDS: u32 = 1 << 24;
const MAX_BATCH_LEN: u32 = 1 << 13;

/// The largest arrays of a chain that are kept in workgroup memory.
const MAX_LOCAL_WORDS: u32 = 1 << 11;

/// A window takes up to 33 iterations, so this is within Mesa 22's loop limit.
const WINDOWS_PER_DISPATCH: u32 = 512;

const ACCESSES_PER_PROPOSAL: u32 = 10;

shader_struct! {
    struct Params {
        n: u32,
        window_len: u32,
        windows_per_sweep: u32,
        weight: u32,
        first_sweep: u32,
        first_window: u32,
        window_count: u32,
        stage: u32,
        stage_count: u32,
    }
}

pub(crate) fn get_shader(n: u32, moves: Moves) -> Shader {
    let is_local = 2 * n <= MAX_LOCAL_WORDS;
    build_shader!(Params, ["metropolis/chain"], HEADER_WORDS, MAX_DELTA, MAX_WINDOW_LEN)
        .with_constant("HAS_VACANCY", moves == Moves::Vacancy)
        .with_constant("IS_LOCAL", is_local)
        .with_constant("LOCAL_WORDS", if is_local { (2 * n).next_multiple_of(512) } else { 4 })
}

impl ChainBackend for Gpu {
    fn get_batch_len(&self, _: &Context, n: u32, stages: &[Stage]) -> u32 {
        let sum_words = (stages.len() * size_of::<StageSums>() / 4) as u32;
        (MAX_BATCH_WORDS / get_chain_words(n).max(sum_words)).clamp(1, MAX_BATCH_LEN)
    }

    fn advance_chains(
        &self,
        context: &Context,
        chains: &mut Chains,
        stages: &[Stage],
        proposals: &ProposalCounter,
    ) -> Result<Vec<StageSums>> {
        let (n, chain_count) = (chains.n, chains.len());
        let device = self.wait_for_device(context)?;
        let program = device.get_program(&get_shader(n, chains.moves))?;
        let mut sums = vec![StageSums::default(); chain_count as usize * stages.len()];
        let [chain_bytes, sum_bytes] =
            [size_of_val(&chains.words[..]) as u64, size_of_val(&sums[..]) as u64];
        let [chain_words, sum_words] = [chain_bytes, sum_bytes].map(|bytes| (bytes / 4) as u32);
        let [chain_buffer, sum_buffer] =
            device.allocate_buffers([("chains", chain_words), ("sums", sum_words)])?;
        let stream = &mut Stream::new(device, context)?;
        let mut uploader = Uploader::new(chain_bytes);
        uploader.upload(stream, &chains.words, (&chain_buffer, 0))?;

        let windows_per_sweep = get_window_count(n);
        for (stage, Stage { sweeps, weight }) in (0..).zip(stages) {
            let [start, end] = [sweeps.start, sweeps.end]
                .map(|sweep| u64::from(sweep) * u64::from(windows_per_sweep));
            for first in (start..end).step_by(WINDOWS_PER_DISPATCH as usize) {
                let window_count = (end - first).min(WINDOWS_PER_DISPATCH.into()) as u32;
                let params = Params {
                    n,
                    window_len: get_window_len(n),
                    windows_per_sweep,
                    weight: *weight,
                    first_sweep: (first / u64::from(windows_per_sweep)) as u32,
                    first_window: (first % u64::from(windows_per_sweep)) as u32,
                    window_count,
                    stage,
                    stage_count: stages.len() as u32,
                };
                let chain_work = window_count * MAX_WINDOW_LEN * ACCESSES_PER_PROPOSAL;
                let work = u64::from(chain_count) * u64::from(chain_work);
                let dispatch = Dispatch { kernel: "advance_chain", workgroups: chain_count, work };
                stream.dispatch(&program, dispatch, params, &[&chain_buffer, &sum_buffer])?;
                let finished_sweeps = (first + u64::from(window_count))
                    / u64::from(windows_per_sweep)
                    - first / u64::from(windows_per_sweep);
                proposals.add(finished_sweeps * u64::from(n) * u64::from(chain_count))?;
            }
        }

        let mut downloader = Downloader::new(chain_bytes.max(sum_bytes));
        downloader.request(stream, (&chain_buffer, 0), chain_words)?;
        downloader.request(stream, (&sum_buffer, 0), sum_words)?;
        // The CPU runs one chain too, since wrong sums or thresholds leave a consistent state.
        let mut expected = chains.copy_last_chain();
        let chain = expected.iter_mut().next().expect("a batch has a chain");
        let expected_sums = cpu::advance_chain(context, chain, chains.moves, stages, |_| {
            context.check_interrupt()
        })?;
        downloader.receive(stream, &mut chains.words)?;
        downloader.receive(stream, &mut sums)?;
        chains.check_energies(context)?;
        let is_same = chains.words.ends_with(&expected.words) && sums.ends_with(&expected_sums);
        check_invariant("agreement of a chain with the CPU's", true, is_same)?;
        Ok(sums)
    }
}
