//! For tests: compares a shader with the host's declarations, and translates it for every API.

use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::Shader;
use super::stream::DispatchStatus;

/// The limits that every WebGPU device offers.
const MAX_STORAGE_BUFFERS: usize = 8;
const MAX_IMMEDIATE_BYTES: usize = 64;
const MAX_WORKGROUP_BYTES: u32 = 16_384;
const MAX_WORKGROUP_INVOCATIONS: u32 = 256;

pub(crate) struct StructLayout {
    pub name: &'static str,
    pub size: usize,
    pub fields: &'static [(&'static str, usize)],
}

/// `structs` are the types that the host shares with `shader`, and `constants` the values.
pub(crate) fn assert_matches_host(
    shader: &Shader,
    structs: &[StructLayout],
    constants: &[(&str, u32)],
) {
    let source = shader.build_source();
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    // No other capability, so that every adapter can run the shader.
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));

    let kernels: Vec<_> = module.entry_points.iter().map(|entry| entry.name.as_str()).collect();
    assert_eq!(kernels, shader.kernels);
    let bindings = module.global_variables.iter().filter_map(|(_, variable)| {
        Some((variable.binding.as_ref()?.binding, variable.name.as_deref()?))
    });
    let mut bindings: Vec<_> = bindings.collect();
    bindings.sort_unstable();
    assert_eq!(
        bindings,
        Vec::from_iter((0..).zip(["status"].iter().chain(shader.bindings).copied()))
    );

    let params = structs.iter().find(|layout| layout.name == "Params").expect("Params is listed");
    assert_eq!(params.size, shader.params_bytes);
    structs
        .iter()
        .chain([&DispatchStatus::LAYOUT])
        .for_each(|layout| assert_same_layout(&module, layout));
    for &(name, value) in constants.iter().chain(&[("WORKGROUP_SIZE", super::WORKGROUP_SIZE)]) {
        let mut declarations = module.constants.iter().map(|(_, constant)| constant);
        let constant =
            declarations.find(|constant| constant.name.as_deref() == Some(name)).expect(name);
        let expected = naga::Expression::Literal(naga::Literal::U32(value));
        assert_eq!(module.global_expressions[constant.init], expected, "{name}");
    }

    assert!(bindings.len() <= MAX_STORAGE_BUFFERS && shader.params_bytes <= MAX_IMMEDIATE_BYTES);
    assert_fits_workgroup_limits(&module, &info);
    assert_translates(&module, &info);
}

/// For a struct that only the device accesses, the host needs only its size.
pub(crate) fn assert_element_words(shader: &Shader, name: &str, word_count: u32) {
    let module = naga::front::wgsl::parse_str(&shader.build_source()).unwrap();
    assert_eq!(find_type(&module, name).size(module.to_ctx()), 4 * word_count, "{name}");
}

fn find_type<'a>(module: &'a naga::Module, name: &str) -> &'a naga::TypeInner {
    let mut types = module.types.iter().map(|(_, wgsl_type)| wgsl_type);
    &types.find(|wgsl_type| wgsl_type.name.as_deref() == Some(name)).expect(name).inner
}

fn assert_same_layout(module: &naga::Module, layout: &StructLayout) {
    let naga::TypeInner::Struct { members, span } = find_type(module, layout.name) else {
        panic!("{}", layout.name)
    };
    let fields: Vec<_> = members
        .iter()
        .map(|member| (member.name.as_deref().unwrap(), member.offset as usize))
        .collect();
    assert_eq!((&fields[..], *span as usize), (layout.fields, layout.size), "{}", layout.name);
}

fn assert_fits_workgroup_limits(module: &naga::Module, info: &naga::valid::ModuleInfo) {
    for (index, entry) in module.entry_points.iter().enumerate() {
        let is_used = |handle: naga::Handle<naga::GlobalVariable>| {
            !info.get_entry_point(index)[handle].is_empty()
        };
        let workgroup_bytes: u32 = (module.global_variables.iter())
            .filter(|&(handle, variable)| {
                variable.space == naga::AddressSpace::WorkGroup && is_used(handle)
            })
            .map(|(_, variable)| {
                module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(16)
            })
            .sum();
        assert!(workgroup_bytes <= MAX_WORKGROUP_BYTES, "{}: {workgroup_bytes} bytes", entry.name);
        assert!(entry.workgroup_size.iter().product::<u32>() <= MAX_WORKGROUP_INVOCATIONS);
    }
}

/// CI has no DX12 or Metal adapter, so it only translates for them.
fn assert_translates(module: &naga::Module, info: &naga::valid::ModuleInfo) {
    use naga::back::{hlsl, msl};

    let options =
        hlsl::Options { immediates_target: Some(Default::default()), ..Default::default() };
    let (mut text, pipeline_options) = (String::new(), Default::default());
    let reflection = hlsl::Writer::new(&mut text, &options, &pipeline_options)
        .write(module, info, None)
        .unwrap();
    assert!(reflection.entry_point_names.iter().all(Result::is_ok));

    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, translation) = msl::write_string(module, info, &options, &Default::default()).unwrap();
    assert!(translation.entry_point_names.iter().all(Result::is_ok));
}
