//! For tests: checks that a shader fits every adapter, and translates it for every API.

use naga::AddressSpace::WorkGroup;
use naga::front::wgsl::parse_str;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::Shader;

/// The limits that every WebGPU device offers.
const MAX_STORAGE_BUFFERS: u32 = 8;
const MAX_IMMEDIATE_BYTES: u32 = 64;
const MAX_WORKGROUP_BYTES: u32 = 16_384;
const MAX_WORKGROUP_INVOCATIONS: u32 = 256;

pub(crate) fn assert_portable(shader: &Shader) {
    let (source, capabilities) = (&shader.source, Capabilities::IMMEDIATES);
    let module = parse_str(source).unwrap_or_else(|it| panic!("{}", it.emit_to_string(source)));
    // No other capability, so that every adapter can run the shader.
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    assert!(module.entry_points.iter().map(|entry| &entry.name).eq(shader.list_kernels()));
    assert!(shader.count_bindings() <= MAX_STORAGE_BUFFERS);
    assert!(shader.immediate_bytes <= MAX_IMMEDIATE_BYTES);
    for (index, entry) in module.entry_points.iter().enumerate() {
        let (variables, uses) = (module.global_variables.iter(), info.get_entry_point(index));
        let bytes: u32 = variables
            .filter(|(handle, it)| it.space == WorkGroup && !uses[*handle].is_empty())
            .map(|(_, it)| module.types[it.ty].inner.size(module.to_ctx()).next_multiple_of(16))
            .sum();
        assert!(bytes <= MAX_WORKGROUP_BYTES, "{}: {bytes} bytes", entry.name);
        assert!(entry.workgroup_size.iter().product::<u32>() <= MAX_WORKGROUP_INVOCATIONS);
    }
    assert_translates(&module, &info);
}

/// For a struct that only the device accesses, the host needs only its size.
pub(crate) fn assert_element_words(shader: &Shader, name: &str, word_count: u32) {
    let module = parse_str(&shader.source).unwrap();
    let (_, found) = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(name)).unwrap();
    assert_eq!(found.inner.size(module.to_ctx()), 4 * word_count, "{name}");
}

/// CI has no DX12 or Metal adapter, so it only translates for them.
fn assert_translates(module: &naga::Module, info: &naga::valid::ModuleInfo) {
    use naga::back::{hlsl, msl};

    let options =
        hlsl::Options { immediates_target: Some(Default::default()), ..Default::default() };
    let (mut text, pipeline_options) = (String::new(), Default::default());
    let mut writer = hlsl::Writer::new(&mut text, &options, &pipeline_options);
    let reflection = writer.write(module, info, None).unwrap();
    assert!(reflection.entry_point_names.iter().all(Result::is_ok));

    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, translation) = msl::write_string(module, info, &options, &Default::default()).unwrap();
    assert!(translation.entry_point_names.iter().all(Result::is_ok));
}
