//! Compiling as another device does.

use oxcl_opencl_c::{
    Compilation, DeviceLanguage, EXTENSIONS, FEATURES, Library, LibraryIndex, Options, Overload, Stage, VERSIONS,
    Version, compile, compile_library,
};
use std::sync::LazyLock;

/// One built-in of each kind that has a rule.
static BUILTINS: LazyLock<Prototypes> = LazyLock::new(|| {
    let source =
        "int ctz(int); int popcount(int); double convert_double(float); float vload_half(size_t, const half *);
        int work_group_reduce_add(int); int sub_group_reduce_add(int); int sub_group_shuffle(int, uint);
        int atomic_add(volatile int *, int); long atomic_add(volatile long *, long);
        int atom_max(volatile int *, int); long atom_max(volatile long *, long);
        int atomic_load(volatile atomic_int *); int atomic_load_explicit(volatile atomic_int *, memory_order);
        int atomic_load_explicit(volatile atomic_int *, memory_order, memory_scope);";
    Prototypes(compile_library(source.as_bytes(), "".as_ref()).1)
});

struct Prototypes(LibraryIndex);

impl Library for Prototypes {
    fn overloads(&self, name: &str) -> Vec<Overload<'_>> {
        self.0.get(name).cloned().unwrap_or_default()
    }
}

fn device(versions: &[Version], names: &[&'static str]) -> &'static DeviceLanguage {
    let opencl_version = *versions.last().unwrap();
    Box::leak(Box::new(DeviceLanguage { opencl_version, versions: versions.to_vec(), names: names.to_vec() }))
}

fn bare_device() -> &'static DeviceLanguage {
    device(&[Version::V1_0, Version::V1_1, Version::V1_2, Version::V3_0], &[])
}

fn full_device() -> &'static DeviceLanguage {
    device(VERSIONS, &[EXTENSIONS, FEATURES].concat())
}

fn compile_for(device: Option<&'static DeviceLanguage>, source: impl AsRef<[u8]>, options: &str) -> Compilation {
    let options = Options { device, ..Options::parse(options, Stage::Compile).unwrap() };
    compile(source.as_ref(), &options, &[], &*BUILTINS)
}

/// Also checks that the text which a binary would hold gives the same code with no device.
#[track_caller]
fn accepted(device: &'static DeviceLanguage, source: &str, options: &str) {
    let first = compile_for(Some(device), source, options);
    assert_eq!(first.log, "", "{source}");
    let second = compile_for(None, &first.preprocessed, options);
    assert_eq!(second.log, "", "{source}");
    let [first, second] = [first, second].map(|it| {
        it.module.unwrap().functions.iter().map(|(symbol, it)| format!("{symbol}{}", it.1)).collect::<Vec<_>>()
    });
    assert_eq!(first, second);
}

#[track_caller]
fn refused(device: &'static DeviceLanguage, source: &str, options: &str, message: &str) {
    let Compilation { module, log, .. } = compile_for(Some(device), source, options);
    assert!(module.is_none() && log.contains(message), "{source}\nshould fail with: {message}\nlog: {log}");
}

#[test]
fn an_error_names_what_the_device_lacks() {
    let load = |arguments| format!("int f(global atomic_int *p) {{ return atomic_load{arguments}; }}");
    for (source, name) in [
        ("double d(void);", "cl_khr_fp64"),
        ("float f(float x) { return convert_double(x); }", "cl_khr_fp64"),
        ("void f(global half4 *p) {}", "cl_khr_fp16"),
        ("void f(image2d_t i) {}", "__opencl_c_images"),
        ("void f(read_write image2d_t i) {}", "__opencl_c_read_write_images"),
        ("void f(generic int *p) {}", "__opencl_c_generic_address_space"),
        ("int *f(global int *p) { return p; }", "__opencl_c_generic_address_space"),
        ("global int count;", "__opencl_c_program_scope_global_variables"),
        ("const int table[2] = {1, 2};", "__opencl_c_program_scope_global_variables"),
        ("void f(read_only pipe int p) {}", "__opencl_c_pipes"),
        ("void f() { ^{}(); }", "__opencl_c_device_enqueue"),
        ("void f(queue_t q) {}", "__opencl_c_device_enqueue"),
        ("int f() { return work_group_reduce_add(1); }", "__opencl_c_work_group_collective_functions"),
        ("int f() { return sub_group_reduce_add(1); }", "__opencl_c_subgroups"),
        ("int f() { return sub_group_shuffle(1, 0); }", "cl_khr_subgroup_shuffle"),
        ("long f(global long *p) { return atom_max(p, 1L); }", "cl_khr_int64_extended_atomics"),
        ("int f(local int *p) { return atom_max(p, 1); }", "cl_khr_local_int32_extended_atomics"),
        ("void f(global atomic_long *p) {}", "cl_khr_int64_base_atomics"),
        (&load("(p)"), "__opencl_c_atomic_order_seq_cst"),
        (&load("_explicit(p, memory_order_relaxed)"), "__opencl_c_atomic_scope_device"),
        (&load("_explicit(p, memory_order_acquire, memory_scope_work_group)"), "__opencl_c_atomic_order_acq_rel"),
        (&load("_explicit(p, memory_order_relaxed, memory_scope_all_devices)"), "__opencl_c_atomic_scope_all_devices"),
    ] {
        refused(bare_device(), source, "-cl-std=CL3.0", name);
        accepted(full_device(), source, "-cl-std=CL3.0");
    }
    accepted(bare_device(), &load("_explicit(p, memory_order_relaxed, memory_scope_work_group)"), "-cl-std=CL3.0");
    let with_images = device(&[Version::V1_2], &["__opencl_c_images"]);
    refused(with_images, "void f(write_only image3d_t i) {}", "", "cl_khr_3d_image_writes");
    accepted(with_images, "void f(image3d_t i, write_only image2d_t o, sampler_t s) {}", "");
}

#[test]
fn an_error_names_the_version_that_is_needed() {
    for source in [
        "int f() { return ctz(1); }",
        "int f() { return work_group_reduce_add(1); }",
        "void f(global atomic_int *p) {}",
        "int f() { return memory_order_relaxed; }",
        "void f() { static constant int n = 1; }",
        "struct S { global int *p; }; kernel void k(struct S s) {}",
    ] {
        refused(full_device(), source, "", "needs -cl-std=CL2.0");
        accepted(full_device(), source, "-cl-std=CL2.0");
    }
    refused(bare_device(), "int f() { return ctz(1); }", "", "needs -cl-std=CL3.0");
    let unlisted = device(&[Version::V1_2, Version::V2_0], &[]);
    refused(unlisted, "void f(generic int *p) {}", "", "needs -cl-std=CL2.0");
    accepted(unlisted, "void f(generic int *p) {}", "-cl-std=CL2.0");
    let old = device(&[Version::V1_0, Version::V1_1], &[]);
    refused(old, "int f() { return popcount(1); }", "", "needs OpenCL C 1.2, which the device lacks");
    refused(old, "", "-cl-std=CL1.2", "the device lacks '-cl-std=CL1.2'; it has CL1.0, CL1.1");
}

#[test]
fn leniencies_are_refused_only_under_a_device() {
    for (source, message) in [
        ("const int table[2] = {1, 2};", "constant address space"),
        ("void f() { constant int n = 1; }", "outermost scope of a kernel"),
        ("sampler_t s = 0;", "const or constant"),
        ("float4 f(float4 v) { return v * 2.0; }", "cast it to 'float'"),
        ("int4 f(int4 v) { return v + 1L; }", "cast it to 'int'"),
        ("uchar4 f(uchar4 v, int n) { return n ? v : 1; }", "cast it to 'uchar'"),
        ("float4 f(char4 c, float4 v) { return c ? v : -v; }", "as wide as"),
        ("void f(float4 v) { v++; }", "no vector of floats"),
        ("void f() { float4 v = {0}; }", "needs 4 elements"),
        ("int *f(int n) { return n; }", "[-Wint-conversion]"),
        ("f() { return 0; }", "[-Wimplicit-int]"),
        ("kernel void main() {}", "'main'"),
        ("struct S { struct { bool b[2]; } inner; }; kernel void k(struct S s) {}", "cannot hold a 'bool'"),
        ("struct S { size_t n; }; kernel void k(struct S s) {}", "cannot hold a 'size_t'"),
        ("void f() { register int n; }", "no 'register'"),
        ("__int128 f(void);", "no '__int128'"),
        ("double f() { return as_double(1ULL); }", "cannot reinterpret"),
        ("void f(int n) { atomic_add(&n, 1); }", "global or local memory"),
        ("void f(global long *p) { atomic_add(p, 1L); }", "'atom_add' has 64"),
        ("float f(global half *p) { return *p; }", "#pragma OPENCL EXTENSION cl_khr_fp16"),
        ("int g(int); int f(int n) { return g(n); } int g(int n) { return n ? f(n - 1) : 0; }", "no recursion"),
    ] {
        refused(full_device(), source, "-w", message);
        assert!(compile_for(None, source, "").module.is_some(), "{source}");
    }
}

#[test]
fn what_clang_accepts_is_accepted() {
    for source in [
        "static inline int f(int n) { return ({ __typeof__(n) m = n ?: 1; m; }); }",
        "uchar4 f(uchar4 v) { v++; return (v << 1) + (uchar)1; }",
        "float4 f(float4 v, ulong n) { return v * n + 1ULL; }",
        "float f(global half *p) { return vload_half(sizeof *p, &p[1]); }",
        "typedef int atomic_int, memory_order; int ctz(int); int f(atomic_int n) { return ctz(n); }",
        "int g() { return 1; } int f() { return g() + g(); } kernel void k() { constant int n = 1; f(); g(); }",
    ] {
        accepted(bare_device(), source, "");
    }
    accepted(full_device(), "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nhalf f(half h) { return h * 2.0h; }", "");
}

#[test]
fn pointers_are_private_without_the_generic_address_space() {
    let source = "void f(private int *p); void f(int *p) { private int *q = p; *q = 1; }";
    accepted(bare_device(), source, "-cl-std=CL3.0");
    refused(full_device(), source, "-cl-std=CL3.0", "conflicting types");
}

#[test]
fn only_the_device_s_macros_are_defined() {
    let holds = |device, condition: &str, options| {
        accepted(device, &format!("#if !({condition})\n#error\n#endif"), options);
    };
    let gpu = device(&[Version::V1_2, Version::V3_0], &["cl_khr_fp64", "__opencl_c_fp64", "__opencl_c_images"]);
    holds(gpu, "cl_khr_fp64 && __IMAGE_SUPPORT__ && !cl_khr_fp16 && !__opencl_c_fp64", "");
    holds(gpu, "__opencl_c_fp64 && __opencl_c_images && !__opencl_c_pipes", "-cl-std=CL3.0");
    holds(gpu, "__OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 120", "");
    holds(device(&[Version::V1_0, Version::V1_1], &[]), "__OPENCL_C_VERSION__ == 110 && !__IMAGE_SUPPORT__", "");
    let log = compile_for(Some(gpu), "#pragma OPENCL EXTENSION cl_khr_fp16 : enable", "").log;
    assert!(log.contains("'cl_khr_fp16' is not supported"), "{log}");
}
