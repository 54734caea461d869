//! Shaders, the host's declarations of their interfaces, and their compiled form.

use std::collections::HashMap;

use bytemuck::Pod;
use rayon::prelude::*;
use wgpu::PipelineCompilationOptions as Options;

/// The size of a workgroup, unless a kernel states its own.
pub(crate) const WORKGROUP_SIZE: u32 = 256;

pub(super) const ACCUMULATOR_COUNT: usize = 4;

/// Words that the host shares with a shader.
pub(crate) trait ShaderFields: Pod {
    /// The WGSL fields of a value called `name`. Those of a nested struct are flattened.
    fn declare_fields(name: &str) -> String;
}

impl ShaderFields for u32 {
    fn declare_fields(name: &str) -> String {
        format!("{name}: u32, ")
    }
}

/// Declares a struct whose WGSL counterpart is generated.
macro_rules! shader_struct {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name { $($(#[$field_meta])* pub $field: $type),* }

        impl $crate::gpu::ShaderFields for $name {
            fn declare_fields(_: &str) -> String {
                String::new() $(+ &<$type>::declare_fields(stringify!($field)))*
            }
        }
    };
}
pub(crate) use shader_struct;

/// Builds a [`Shader`] from the type of its parameters, files in `shaders/`, and `u32` constants.
macro_rules! build_shader {
    ($params:ty, [$($path:literal),+] $(, $constant:ident)*) => {
        $crate::gpu::Shader::new::<$params>(concat!(
            $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl"))),+
        ))$(.with_constant(stringify!($constant), $constant))*
    };
}
pub(crate) use build_shader;

/// A family of kernels that share their parameters and storage buffers. Binding 0 is the status.
///
/// A function `kernel_NAME` gets the entry point `NAME`, which passes it the invocation's index and
/// then reports completion. A `row_kernel_NAME` is called for each of an invocation's rows instead.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shader {
    pub(super) source: String,
    /// The parameters, after the index of a dispatch's first workgroup.
    pub(super) immediate_bytes: u32,
}

impl Shader {
    pub fn new<P: ShaderFields>(source: &str) -> Self {
        let fields = P::declare_fields("value");
        let params = format!("struct Params {{ first_workgroup: u32, {fields} }}");
        let params = params + "\nvar<immediate> params: Params;\n";
        let status = include_str!("../../shaders/shared/status.wgsl");
        let common = include_str!("../../shaders/shared/common.wgsl");
        let entry_points = String::from_iter(source.split("\nfn ").filter_map(declare_entry_point));
        let source = [status, common, source, &entry_points, &params].concat();
        Self { source, immediate_bytes: 4 + size_of::<P>() as u32 }
            .with_constant("WORKGROUP_SIZE", WORKGROUP_SIZE)
            .with_constant("ACCUMULATOR_COUNT", ACCUMULATOR_COUNT as u32)
    }

    pub fn with_constant(mut self, name: &str, value: impl Into<u32>) -> Self {
        self.source += &format!("const {name} = {}u;\n", value.into());
        self
    }

    /// Names the first accumulators, in the order in which [`Stream`](super::Stream) returns them.
    pub fn with_accumulators<const N: usize>(self, names: [&str; N]) -> Self {
        names.iter().zip(0u32..).fold(self, |it, (name, index)| it.with_constant(name, index))
    }

    pub fn with_struct<T: ShaderFields>(mut self, name: &str) -> Self {
        self.source += &format!("struct {name} {{ {} }}\n", T::declare_fields(name));
        self
    }

    pub(super) fn list_kernels(&self) -> Vec<&str> {
        let declarations = self.source.split("@compute").skip(1);
        declarations.filter_map(|text| text.split_once("fn ")?.1.split('(').next()).collect()
    }

    pub(super) fn count_bindings(&self) -> u32 {
        self.source.matches("@binding(").count() as u32
    }
}

fn declare_entry_point(function: &str) -> Option<String> {
    let (prefix, name) = function.split_once('(')?.0.split_once("kernel_")?;
    let call = match prefix {
        "row_" => format!(
            "var iteration = 0u;
            for (; iteration < ROWS_PER_INVOCATION; iteration++) {{ row_kernel_{name}(get_batch_index(invocation, iteration)); }}
            assert_loop_completed(iteration == ROWS_PER_INVOCATION);"
        ),
        _ => format!("kernel_{name}(invocation);"),
    };
    Some(format!(
        "@compute @workgroup_size(WORKGROUP_SIZE) fn {name}(@builtin(global_invocation_id) id: vec3u) {{
            let invocation = params.first_workgroup * WORKGROUP_SIZE + id.x;
            {call} report_completion(id.x % WORKGROUP_SIZE);
        }}\n"
    ))
}

/// A compiled shader.
pub(crate) struct Program {
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) pipelines: HashMap<String, wgpu::ComputePipeline>,
}

impl Program {
    /// Compiles the kernels, in parallel if the caller is in a thread pool.
    pub(super) fn compile(device: &wgpu::Device, shader: &Shader) -> Self {
        let (kernels, source) =
            (shader.list_kernels(), wgpu::ShaderSource::Wgsl((&shader.source).into()));
        let label = kernels.last().copied();
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let create_entry = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: false },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries = &Vec::from_iter((0..shader.count_bindings()).map(create_entry));
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: shader.immediate_bytes,
        });
        // On Metal one invocation would zero all of it, so kernels initialize their own.
        let options = Options { zero_initialize_workgroup_memory: false, ..Default::default() };
        let compile_kernel = |&kernel: &&str| {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(kernel),
                layout: Some(&pipeline_layout),
                module: &module,
                entry_point: Some(kernel),
                compilation_options: options.clone(),
                cache: None,
            });
            (kernel.to_owned(), pipeline)
        };
        let pipelines = match rayon::current_thread_index() {
            Some(_) => kernels.par_iter().map(compile_kernel).collect(),
            None => kernels.iter().map(compile_kernel).collect(),
        };
        Self { layout, pipelines }
    }
}
