//! Statistics of the timed runs of each job.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Report, Sample, Workload};
use crate::gpu::AdapterKind;
use crate::solver::Backend;
use crate::util::text::format_count;

/// A workload and its N.
pub(super) type JobKey = (Workload, u32);

/// The timed runs of one job on one backend. There is at least one.
pub(super) struct Series(Vec<Sample>);

impl Series {
    /// The counters are the same in every run, so any sample has them.
    pub fn get_first_sample(&self) -> &Sample {
        &self.0[0]
    }

    pub fn get_median(&self, get_value: fn(&Sample) -> f64) -> f64 {
        let mut values: Vec<_> = self.0.iter().map(get_value).collect();
        values.sort_by(f64::total_cmp);
        f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
    }

    pub fn get_median_s(&self) -> f64 {
        self.get_median(|sample| sample.total_s)
    }

    fn get_throughput(&self) -> f64 {
        self.get_first_sample().get_throughput(self.get_median_s())
    }

    /// The shortest and the longest run.
    pub fn get_range_s(&self) -> [f64; 2] {
        let totals = self.0.iter().map(|sample| sample.total_s);
        [totals.clone().fold(f64::MAX, f64::min), totals.fold(0.0, f64::max)]
    }

    /// Half the range as a fraction of its midpoint, if there are several runs.
    pub fn get_spread(&self) -> Option<f64> {
        let [min_s, max_s] = self.get_range_s();
        (self.0.len() > 1).then_some((max_s - min_s) / (max_s + min_s))
    }
}

/// Formats a speedup with a factor of at least 1, as in "3.26x faster" or "437x slower".
fn format_speedup(speedup: f64) -> String {
    let (factor, direction) =
        if speedup < 1.0 { (speedup.recip(), "slower") } else { (speedup, "faster") };
    let decimals = [100.0, 10.0].iter().filter(|&&bound| factor < bound).count();
    format!("{factor:.decimals$}x {direction}")
}

/// The results of one backend in one report.
pub(super) struct Dataset {
    pub label: String,
    pub description: String,
    pub series: BTreeMap<JobKey, Series>,
}

impl Report {
    /// The version, date and operating system, as far as the export has them.
    pub(super) fn describe_origin(&self) -> String {
        let version = Some(format!("nqueens {}", self.nqueens_version));
        [&version, &self.date, &self.os].into_iter().flatten().join(", ")
    }

    /// The CPU's results and then the adapter's, if it ran.
    pub(super) fn get_datasets(&self) -> Vec<Dataset> {
        let thread_count = format_count(self.threads as u64, "thread");
        let cpu = (Backend::Cpu, "CPU", format!("{}, {thread_count}", self.cpu));
        let gpu = self.adapter.as_ref().map(|adapter| {
            let label = if adapter.kind == AdapterKind::Software { "software" } else { "GPU" };
            (Backend::Gpu, label, format!("{adapter}, {}", adapter.driver))
        });
        let create_dataset = |(backend, label, description): (Backend, &str, String)| {
            let samples = self.samples.iter().filter(|it| it.backend == backend && !it.warm_up);
            let groups = samples.copied().into_group_map_by(|sample| (sample.workload, sample.n));
            let series = groups.into_iter().map(|(job, samples)| (job, Series(samples))).collect();
            Dataset { label: label.to_owned(), description, series }
        };
        std::iter::once(cpu).chain(gpu).map(create_dataset).collect()
    }
}

/// One row of a table.
pub(super) struct Entry<'a> {
    pub dataset_index: usize,
    pub series: &'a Series,
    /// Relative to the job's first entry, for which it is empty.
    pub speed: String,
}

pub(super) fn group_by_job(datasets: &[Dataset]) -> BTreeMap<JobKey, Vec<Entry<'_>>> {
    let mut jobs = BTreeMap::<JobKey, Vec<Entry>>::new();
    for (dataset_index, dataset) in datasets.iter().enumerate() {
        for (&job, series) in &dataset.series {
            let entries = jobs.entry(job).or_default();
            let speedup =
                entries.first().map(|it| series.get_throughput() / it.series.get_throughput());
            let speed = speedup.map(format_speedup).unwrap_or_default();
            entries.push(Entry { dataset_index, series, speed });
        }
    }
    jobs
}

#[test]
fn small_ratios_are_not_rounded_to_zero() {
    let formatted = [1.0 / 437.0, 0.5, 3.256, 128.4].map(format_speedup);
    assert_eq!(formatted, ["437x slower", "2.00x slower", "3.26x faster", "128x faster"]);
}
