//! The GPU backend of a job. Its device opens and compiles on another thread, while the job does
//! its first work on the host.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::adapter::select_adapters;
use super::stream::{get_heartbeat_shader, to_driver_error};
use super::{Adapter, AdapterKind, Device, Shader, find_adapter, probe::measure_access_rate};
use crate::error::{AdapterError, Error, Result};
use crate::runtime::{Context, Phase, count_cores, lock};

const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// Exiting while a thread is inside a driver can crash, so a cache waits this long for its loaders.
const LOADER_TIMEOUT: Duration = Duration::from_secs(3);

const MAX_COMPILER_THREADS: usize = 8;

/// Lists the shaders of a job, which may depend on the device's limits.
pub(crate) trait ShaderList: Fn(&Device) -> Vec<Shader> + Send + 'static {}

impl<F: Fn(&Device) -> Vec<Shader> + Send + 'static> ShaderList for F {}

/// Receives the [access rate](measure_access_rate) of a device that is ready.
type OnProbed = Option<Box<dyn FnOnce(f64) + Send>>;

/// The query of an adapter, and the limit of a segment.
type DeviceRequest = (Option<String>, Option<u64>);

/// Keeps a solver's device open between jobs.
#[derive(Default)]
pub(crate) struct DeviceCache {
    /// A count uses all of these, and any other job the first.
    pub adapter_queries: Vec<String>,
    /// A limit below the adapter's, with which a small job has several segments.
    max_segment_bytes: Option<u64>,
    device: Arc<Mutex<Option<Arc<Device>>>>,
    loaders: Mutex<Vec<JoinHandle<()>>>,
    /// The caches of a count's further adapters, by index.
    secondary_caches: Mutex<HashMap<usize, DeviceCache>>,
}

/// The GPU backend. Each algorithm implements its backend trait for this type and for `Cpu`.
pub(crate) struct Gpu(Arc<Loading>);

#[derive(Default)]
struct Loading {
    result: OnceLock<Result<Arc<Device>>>,
    is_abandoned: AtomicBool,
    /// Where the cache keeps the device.
    slot: Arc<Mutex<Option<Arc<Device>>>>,
}

impl DeviceCache {
    pub fn new(adapter_queries: Vec<String>, max_segment_bytes: Option<u64>) -> Self {
        let (device, loaders, secondary_caches) = Default::default();
        Self { adapter_queries, max_segment_bytes, device, loaders, secondary_caches }
    }

    /// The default adapter, which passes for a discrete card with the given access rate.
    #[cfg(test)]
    pub fn with_simulated_card(access_rate: f64) -> Self {
        let mut device = Device::open(find_adapter(None).unwrap(), None).unwrap();
        (device.adapter.kind, device.access_rate) = (AdapterKind::Discrete, access_rate.into());
        let cache = Self::default();
        *lock(&cache.device) = Some(Arc::new(device));
        cache
    }

    pub fn find_adapter(&self) -> Result<Adapter> {
        Ok(find_adapter(self.adapter_queries.first())?.0.clone())
    }

    pub fn get_open_device(&self) -> Option<Arc<Device>> {
        self.device.try_lock().ok()?.clone()
    }

    /// Starts to load each adapter that [`select_adapters`] gives. Listing the adapters loads their
    /// drivers, so it too runs on a thread that `context` does not wait for if it is interrupted.
    pub fn load_all(
        &self,
        context: &Context,
        shaders: impl ShaderList + Clone,
        needs_hardware: bool,
    ) -> Result<Vec<(Adapter, Gpu)>> {
        let ((sender, receiver), queries) = (mpsc::channel(), self.adapter_queries.clone());
        self.spawn(move || _ = sender.send(select_adapters(&queries, needs_hardware)))?;
        let adapters = poll_until_ready(context, || receiver.try_recv().ok())??;
        let (first_index, secondary_caches) =
            (self.find_adapter()?.index, &mut *lock(&self.secondary_caches));
        let load = |adapter: Adapter| {
            let create_cache = || Self::new(vec![adapter.index.to_string()], None);
            let cache = match adapter.index {
                index if index == first_index => self,
                index => secondary_caches.entry(index).or_insert_with(create_cache),
            };
            cache.load(shaders.clone(), None).map(|gpu| (adapter, gpu))
        };
        adapters.into_iter().map(load).collect()
    }

    fn spawn(&self, load: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut loaders = lock(&self.loaders);
        loaders.retain(|loader| !loader.is_finished());
        loaders.push(std::thread::Builder::new().name("gpu-loader".to_owned()).spawn(load)?);
        Ok(())
    }

    /// Starts to open the device and to compile `shaders`. With `on_probed`, the adapter must be hardware.
    pub fn load(&self, shaders: impl ShaderList, on_probed: OnProbed) -> Result<Gpu> {
        let loading = Arc::new(Loading { slot: self.device.clone(), ..Loading::default() });
        let gpu = Gpu(loading.clone());
        let is_loaded =
            self.get_open_device().is_some_and(|it| list_missing_shaders(&it, &shaders).is_empty());
        let request = (self.adapter_queries.first().cloned(), self.max_segment_bytes);
        let load = move || {
            let device = loading.open_device(request, on_probed.is_some());
            let prepare = |it: Arc<Device>| loading.prepare(&it, &shaders, on_probed).map(|()| it);
            _ = loading.result.set(device.and_then(prepare));
            log::debug!("loading has ended");
        };
        if is_loaded {
            load()
        } else {
            self.spawn(load)?
        }
        Ok(gpu)
    }
}

fn poll_until_ready<T>(context: &Context, mut poll: impl FnMut() -> Option<T>) -> Result<T> {
    loop {
        if let Some(value) = poll() {
            return Ok(value);
        }
        context.check_interrupt()?;
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn list_missing_shaders(device: &Device, shaders: &impl ShaderList) -> Vec<Shader> {
    let shaders = shaders(device).into_iter().chain([get_heartbeat_shader()]);
    shaders.filter(|shader| !device.is_compiled(shader)).collect()
}

impl Loading {
    /// Returns the device in the slot, and first opens it if the slot is empty.
    fn open_device(&self, request: DeviceRequest, needs_hardware: bool) -> Result<Arc<Device>> {
        let (found, slot) = (find_adapter(request.0.as_ref())?, &mut *lock(&self.slot));
        let adapter = slot.as_ref().map_or(&found.0, |device| &device.adapter);
        if needs_hardware && adapter.kind == AdapterKind::Software {
            return Err(AdapterError::SoftwareOnly { adapter: adapter.to_string() }.into());
        }
        Ok(match slot {
            Some(device) => device.clone(),
            None => slot.insert(Device::open(found, request.1)?.into()).clone(),
        })
    }

    /// Compiles `shaders`, and probes the device if there is a `probe`.
    fn prepare(&self, device: &Device, shaders: &impl ShaderList, probe: OnProbed) -> Result<()> {
        let missing = list_missing_shaders(device, shaders);
        let is_needed = || !self.is_abandoned.load(Relaxed);
        let compile = |it| if is_needed() { device.get_program(it).map(drop) } else { Ok(()) };
        let threads = ThreadPoolBuilder::new().num_threads(count_cores().min(MAX_COMPILER_THREADS));
        match (!missing.is_empty()).then(|| threads.build()) {
            Some(Ok(pool)) => pool.install(|| missing.par_iter().try_for_each(compile))?,
            _ => missing.iter().try_for_each(compile)?,
        }
        let on_probed = probe.filter(|_| is_needed());
        on_probed.map_or(Ok(()), |on_probed| measure_access_rate(device).map(on_probed))
    }
}

impl Drop for DeviceCache {
    fn drop(&mut self) {
        let (start, loaders) = (Instant::now(), lock(&self.loaders));
        while !loaders.iter().all(JoinHandle::is_finished) && start.elapsed() < LOADER_TIMEOUT {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

impl Gpu {
    /// The device or its error, or `None` while it is loading.
    pub fn try_get_device(&self) -> Option<Result<&Device>> {
        Some(match self.0.result.get()? {
            Ok(device) => Ok(device),
            Err(Error::NoAdapter(error)) => Err(error.clone().into()),
            Err(Error::GpuFailed(error)) => Err(error.clone().into()),
            Err(error) => Err(to_driver_error(error).into()),
        })
    }

    pub fn wait_for_device(&self, context: &Context) -> Result<&Device> {
        context.with_phase(Phase::Setup, || self.poll_device(context))
    }

    /// As [`wait_for_device`](Self::wait_for_device), while other threads of the job go on.
    pub fn poll_device(&self, context: &Context) -> Result<&Device> {
        poll_until_ready(context, || self.try_get_device())?
    }

    /// Makes the next job open a new device.
    pub fn discard_device(&self) {
        lock(&self.0.slot).take();
    }

    /// The default adapter.
    #[cfg(test)]
    pub fn for_test() -> Self {
        let device = Device::open(find_adapter(None).unwrap(), None).unwrap();
        Self(Arc::new(Loading { result: Ok(Arc::new(device)).into(), ..Loading::default() }))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Relaxed);
    }
}
