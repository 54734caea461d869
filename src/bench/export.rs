//! Saving and loading the samples of a benchmark.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::{Report, Sample};
use crate::error::{InputError, Result};
use crate::gpu::{Adapter, AdapterKind};

/// A sample takes about 400 bytes, so this allows over 100,000 of them.
const MAX_EXPORT_BYTES: u64 = 64 << 20;

/// The columns that start every line of a CSV export.
#[derive(Serialize, Deserialize)]
struct MachineColumns {
    format_version: u32,
    nqueens_version: String,
    seed: u64,
    cpu: String,
    threads: usize,
    adapter: Option<String>,
    adapter_kind: Option<AdapterKind>,
    driver: Option<String>,
}

/// The columns that end every line of a CSV export from 0.3.0 on.
#[derive(Serialize, Deserialize)]
struct OriginColumns {
    date: Option<String>,
    os: Option<String>,
}

impl Report {
    /// Writes the report as one JSON object.
    pub fn write_json(&self, mut output: impl Write) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(io::Error::from)? + "\n";
        Ok(output.write_all(text.as_bytes())?)
    }

    /// Writes a CSV line for each sample, with the machine on every line.
    pub fn write_csv(&self, output: impl Write) -> Result<()> {
        let adapter = self.adapter.as_ref();
        let machine = MachineColumns {
            format_version: self.format_version,
            nqueens_version: self.nqueens_version.clone(),
            seed: self.seed,
            cpu: self.cpu.clone(),
            threads: self.threads,
            adapter: adapter.map(|adapter| adapter.name.clone()),
            adapter_kind: adapter.map(|adapter| adapter.kind),
            driver: adapter.map(|adapter| adapter.driver.clone()),
        };
        let origin = OriginColumns { date: self.date.clone(), os: self.os.clone() };
        let mut writer = csv::Writer::from_writer(output);
        for sample in &self.samples {
            writer.serialize((&machine, sample, &origin)).map_err(io::Error::from)?;
        }
        Ok(writer.flush()?)
    }

    /// Reads what [`write_json`](Self::write_json) or [`write_csv`](Self::write_csv) wrote, in this
    /// or an earlier version.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if `input` is not such an export.
    pub fn read(input: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        input.take(MAX_EXPORT_BYTES + 1).read_to_end(&mut bytes)?;
        let report = parse_export(&bytes);
        Ok(report.map_err(|cause| InputError::BenchExport { cause: cause.to_string() })?)
    }
}

fn parse_export(bytes: &[u8]) -> Result<Report, Box<dyn std::error::Error>> {
    if bytes.len() as u64 > MAX_EXPORT_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_EXPORT_BYTES >> 20).into());
    }
    let text = std::str::from_utf8(bytes)?.trim_start_matches('\u{feff}').trim();
    let report = if text.starts_with('{') { serde_json::from_str(text)? } else { parse_csv(text)? };
    let is_valid_time = |sample: &Sample| (1e-9..1e9).contains(&sample.total_s);
    if report.format_version != Report::FORMAT_VERSION {
        Err(format!("format_version {} needs a later nqueens", report.format_version).into())
    } else if let Some(sample) = report.samples.iter().find(|sample| !is_valid_time(sample)) {
        Err(format!("total_s is {}", sample.total_s).into())
    } else {
        Ok(report)
    }
}

fn parse_csv(text: &str) -> Result<Report, Box<dyn std::error::Error>> {
    let create_reader = || csv::Reader::from_reader(text.as_bytes());
    let no_samples = "it has no samples";
    let machine: MachineColumns = create_reader().deserialize().next().ok_or(no_samples)??;
    let OriginColumns { date, os } = create_reader().deserialize().next().ok_or(no_samples)??;
    let adapter = machine.adapter.zip(machine.adapter_kind).map(|(name, kind)| Adapter {
        index: 0,
        name,
        kind,
        api: crate::gpu::UNKNOWN_API,
        driver: machine.driver.unwrap_or_default(),
        max_buffer_bytes: 0,
        max_binding_bytes: 0,
    });
    let MachineColumns { format_version, nqueens_version, seed, cpu, threads, .. } = machine;
    let samples = create_reader().deserialize().collect::<Result<_, _>>()?;
    Ok(Report { format_version, nqueens_version, date, os, seed, cpu, threads, adapter, samples })
}
