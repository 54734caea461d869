//! Shaders, the host's declarations of their interfaces, and their compiled form.

use std::collections::HashMap;

use rayon::prelude::*;

/// The size of a workgroup, unless a kernel states its own.
pub(crate) const WORKGROUP_SIZE: u32 = 256;

/// A family of kernels that share one parameter struct and one set of bindings.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shader {
    pub name: &'static str,
    pub source: &'static str,
    /// `u32` constants that are prepended to `source`.
    pub constants: Vec<(&'static str, u32)>,
    pub kernels: &'static [&'static str],
    /// The storage buffers from binding 1 on. Binding 0 is the dispatch status.
    pub bindings: &'static [&'static str],
    pub params_bytes: usize,
}

/// Concatenates `shared/status.wgsl` and the named files of `shaders/`.
macro_rules! include_shaders {
    ($($path:literal),*) => {
        concat!(
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/shared/status.wgsl")),
            $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl"))),*
        )
    };
}
pub(crate) use include_shaders;

/// Declares the host's counterpart of a WGSL struct, with a layout that tests compare.
macro_rules! shader_struct {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name {
            $(pub $field: $type),*
        }

        #[cfg(test)]
        impl $name {
            pub const LAYOUT: $crate::gpu::reflection::StructLayout = $crate::gpu::reflection::StructLayout {
                name: stringify!($name),
                size: size_of::<Self>(),
                fields: &[$((stringify!($field), std::mem::offset_of!(Self, $field))),*],
            };
        }
    };
}
pub(crate) use shader_struct;

/// Declares the storage buffers of a shader, in binding order and under their WGSL names.
macro_rules! shader_bindings {
    ($visibility:vis struct $name:ident { $($field:ident),* $(,)? }) => {
        #[derive(Clone, Copy)]
        $visibility struct $name<'a> {
            $(pub $field: &'a wgpu::Buffer),*
        }

        impl $name<'_> {
            pub const NAMES: &'static [&'static str] = &[$(stringify!($field)),*];
        }

        impl From<$name<'_>> for Vec<wgpu::Buffer> {
            fn from(bindings: $name) -> Self {
                vec![$(bindings.$field.clone()),*]
            }
        }
    };
}
pub(crate) use shader_bindings;

impl Shader {
    pub(super) fn build_source(&self) -> String {
        let constants =
            self.constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n"));
        constants.chain([self.source.to_owned()]).collect()
    }
}

/// A compiled shader.
pub(crate) struct Program {
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) pipelines: HashMap<&'static str, wgpu::ComputePipeline>,
}

impl Program {
    /// Compiles the kernels, in parallel if the caller is in a thread pool.
    pub(super) fn compile(device: &wgpu::Device, shader: &Shader) -> Self {
        let label = Some(shader.name);
        let source = wgpu::ShaderSource::Wgsl(shader.build_source().into());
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
        let entries: Vec<_> = (0..=shader.bindings.len() as u32).map(create_entry).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: shader.params_bytes as u32,
        });
        let compile_kernel = |&kernel: &&'static str| {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(kernel),
                layout: Some(&pipeline_layout),
                module: &module,
                entry_point: Some(kernel),
                // On Metal one invocation would zero all of it, so kernels initialize their own.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            });
            (kernel, pipeline)
        };
        let pipelines = match rayon::current_thread_index() {
            Some(_) => shader.kernels.par_iter().map(compile_kernel).collect(),
            None => shader.kernels.iter().map(compile_kernel).collect(),
        };
        Self { layout, pipelines }
    }
}
