use crate::accepted;
use oxcl_ir::{ImageAccess, ImageKind, ParamKind, Space, Type};

#[test]
fn parameters_are_described() {
    let source = "typedef struct { int a; char b; } Pair; enum Mode { A }; struct Tag;
        kernel void k(global const unsigned int *restrict a, constant struct Tag *b, volatile local float4 c[],
                      const Pair d, enum Mode e, write_only image3d_t f, sampler_t g) {}";
    let module = accepted(source, "");
    let params = module.kernels[0].params.iter();
    let described = params.map(|it| (&*it.type_name, it.kind, [it.is_const, it.is_restrict, it.is_volatile]));
    let expected = [
        ("uint*", ParamKind::Pointer(Space::Global), [true, true, false]),
        ("struct Tag*", ParamKind::Pointer(Space::Constant), [true, false, false]),
        ("float4*", ParamKind::Pointer(Space::Local), [false, false, true]),
        ("Pair", ParamKind::Aggregate { bytes: 8, align: 4 }, [false; 3]),
        ("enum Mode", ParamKind::Value(Type::I32), [false; 3]),
        ("image3d_t", ParamKind::Image(ImageKind::D3, ImageAccess::Write), [false; 3]),
        ("sampler_t", ParamKind::Sampler, [false; 3]),
    ];
    assert_eq!(described.collect::<Vec<_>>(), expected);
}

#[test]
fn attributes_gather_over_declarations() {
    let source = "__attribute__((reqd_work_group_size(2 * 4, 1, 1))) kernel void k();
        kernel __attribute__((vec_type_hint(uint4))) void k() {}";
    let kernel = &accepted(source, "").kernels[0];
    assert_eq!(kernel.required_group_size, Some([8, 1, 1]));
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,1,1) vec_type_hint(uint4)");
}
