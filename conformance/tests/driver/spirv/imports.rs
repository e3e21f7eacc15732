//! Functions that go by their names: built-ins that a module imports, and LLVM's helpers.

use super::{ITEMS, build_error, check, module, results};
use crate::session;

/// The decoration and the declaration of `%name`, imported as `symbol`. The first type is the result's.
fn import(name: &str, symbol: &str, types: &str) -> [String; 2] {
    let (result, parameters) = types.split_once(' ').unwrap_or((types, ""));
    let parameter = |(index, ty)| format!("FunctionParameter {ty} %{name}{index};");
    let parameters: String = parameters.split_whitespace().enumerate().map(parameter).collect();
    [
        format!("Decorate %{name} Decoration.LinkageAttributes '{symbol} LinkageType.Import;"),
        format!(
            "TypeFunction %{name}_type {types}; Function {result} %{name} 0 %{name}_type; {parameters} FunctionEnd;"
        ),
    ]
}

fn module_with(imports: &[[String; 2]], declarations: &str, body: &str) -> Vec<u8> {
    let [decorations, functions] = [0, 1].map(|part| imports.iter().map(|it| &*it[part]).collect::<String>());
    // Every type comes before the first function.
    let (types, functions): (Vec<_>, Vec<_>) = functions.split(';').partition(|inst| inst.starts_with("TypeFunction"));
    module(&decorations, &[declarations, &types.join(";"), &functions.join(";")].join(";"), body)
}

#[test]
fn a_mangled_name_picks_the_overload_of_its_sign() {
    for (symbol, negative_gives) in [("_Z3maxii", Some(2)), ("_Z3maxjj", None)] {
        let body = "ISub %int %x %i %3; FunctionCall %int %result %max %x %2";
        let module = module_with(&[import("max", symbol, "%int %int %int")], "", body);
        check(&module, |i| if i < 3 { negative_gives.unwrap_or(i.wrapping_sub(3)) } else { (i - 3).max(2) });
    }
}

#[test]
fn imported_atomics_take_their_type_from_the_name() {
    // A compiler may declare any pointer as one to bytes.
    let declarations = "TypeInt %char 8 0; TypePointer %bytes StorageClass.CrossWorkgroup %char";
    let imports = [
        import("inc", "_Z10atomic_incPU3AS1Vi", "%int %global"),
        import("min", "_Z10atomic_minPU3AS1Vii", "%int %bytes %int"),
        import("sub", "_Z25atomic_fetch_sub_explicitPU3AS1VU7_Atomicjj12memory_order", "%int %global %int %int"),
        import("load", "_Z11atomic_loadPU3AS1VU7_Atomicj", "%int %global"),
        import("fence", "_Z9mem_fencej", "%void %int"),
    ];
    let body = "InBoundsPtrAccessChain %global %cell %out %wide; Bitcast %bytes %untyped %cell; SNegate %int %x %i
        FunctionCall %int %a %inc %cell; FunctionCall %int %b %min %untyped %x; FunctionCall %void %c %fence %2
        FunctionCall %int %d %sub %cell %3 %0; FunctionCall %int %result %load %cell";
    check(&module_with(&imports, declarations, body), |i| (i + 3).wrapping_neg());
}

#[test]
fn imports_may_take_vectors_and_give_truths_and_work_as_a_group() {
    let imports = [
        import("clamp", "_Z5clampDv3_mS_S_", "%long3 %long3 %long3 %long3"),
        import("less", "_Z6islessff", "%bool %float %float"),
        import("scan", "_Z29work_group_scan_inclusive_addj", "%int %int"),
        import("dimensions", "_Z12get_work_dimv", "%int"),
    ];
    let declarations = "Constant %long %five 5 0; ConstantComposite %long3 %fives %five %five %five";
    let body = "FunctionCall %long3 %clamped %clamp %fives %ids %fives; CompositeExtract %long %lane %clamped 1
        ConvertUToF %float %x %i; ConvertUToF %float %y %lane; FunctionCall %bool %early %less %x %y
        FunctionCall %int %one %dimensions; Select %int %term %early %3 %one; FunctionCall %int %result %scan %term";
    let term = |i| if i < 5 { 3 } else { 1 };
    check(&module_with(&imports, declarations, body), |i| (i & !15..=i).map(term).sum());
}

#[test]
fn an_import_that_is_no_built_in_stays_undefined() {
    for symbol in ["_Z7unknowni", "_Z3sini", "_Z3abs", "_Z3absS_", "_Z5ilogbi", "_Z12convert_longi", "abs"] {
        let module = module_with(&[import("f", symbol, "%int %int")], "", "FunctionCall %int %result %f %i");
        let log = build_error(&module);
        assert!(log.contains(&format!("'{symbol}', which is not defined")), "{log}");
    }
}

#[test]
fn a_linked_definition_hides_the_built_in() {
    let module = module_with(&[import("f", "_Z3clzj", "%int %int")], "", "FunctionCall %int %result %f %i");
    check(&module, u32::leading_zeros);
    let (session, source) = (session(), "uint _Z3clzj(uint x) { return 7 * x; }");
    let units = [session.program_from_il(&module, &[]).unwrap(), session.context.program(source).unwrap()];
    units.iter().for_each(|unit| unit.compile("", &[]).unwrap());
    let linked = session.context.link(&units.each_ref(), "").unwrap();
    assert_eq!(results(session, &linked), (0..ITEMS).map(|i| 7 * i).collect::<Vec<_>>());
}

/// A module that exports `%helper` under this name, with a body that gives zero. `%t` has this many bits.
fn with_helper(name: &str, bits: u32, result: &str, parameters: usize, body: &str) -> Vec<u8> {
    let declared: String = (0..parameters).map(|index| format!("FunctionParameter %t %p{index};")).collect();
    let declarations = format!(
        "TypeInt %t {bits} 0; TypeStruct %checked %t %bool; ConstantNull {result} %nothing
        Constant %int %odd {SCRAMBLER}; TypeFunction %helper_type {result} {}
        Function {result} %helper 0 %helper_type; {declared} Label %start; ReturnValue %nothing; FunctionEnd",
        "%t ".repeat(parameters)
    );
    let decoration =
        format!("Decorate %helper Decoration.LinkageAttributes 'spirv.llvm_{name}_i{bits} LinkageType.Export");
    let operands = "IMul %int %mixed %i %odd; Not %int %other %mixed
        UConvert %t %a %mixed; UConvert %t %b %other; UConvert %t %n %i";
    module(&decoration, &declarations, &format!("{operands}; {body}"))
}

const SCRAMBLER: u32 = 0x9e37_79b9;

/// The `%a`, `%b` and `%n` of `with_helper`.
fn operands(i: u32, bits: u32) -> [u128; 3] {
    [i.wrapping_mul(SCRAMBLER), !i.wrapping_mul(SCRAMBLER), i].map(|it| u128::from(it) % (1 << bits))
}

#[test]
fn the_overflow_helper_goes_by_its_name() {
    let body = "ShiftRightLogical %t %x %a %3; FunctionCall %checked %both %helper %x %n
        CompositeExtract %t %product %both 0; CompositeExtract %bool %over %both 1; UConvert %int %low %product
        Not %int %flipped %low; Select %int %result %over %flipped %low";
    for bits in [8, 13, 16, 32, 33, 64] {
        check(&with_helper("umul_with_overflow", bits, "%checked", 2, body), |i| {
            let [a, _, n] = operands(i, bits);
            let (product, low) = ((a >> 3) * n, ((a >> 3) * n % (1 << bits)) as u32);
            if product >> bits != 0 { !low } else { low }
        });
    }
}

#[test]
fn the_funnel_shift_helpers_take_any_count() {
    for (bits, second) in [(8, 1), (13, 1), (13, 0), (16, 0), (32, 1), (32, 0), (64, 1)] {
        for name in ["fshl", "fshr"] {
            let call = format!("FunctionCall %t %shifted %helper %a {} %n", ["%a", "%b"][second]);
            check(&with_helper(name, bits, "%t", 3, &format!("{call}; UConvert %int %result %shifted")), |i| {
                let operands = operands(i, bits);
                let (joined, count) = (operands[0] << bits | operands[second], operands[2] as u32 % bits);
                ((joined >> if name == "fshl" { bits - count } else { count }) % (1 << bits)) as u32
            });
        }
    }
}

#[test]
fn modules_that_export_the_same_helper_link() {
    let body = "FunctionCall %t %zero %helper %a; UConvert %int %narrow %zero; IAdd %int %result %narrow %3";
    let with_kernel = with_helper("bswap", 32, "%t", 1, body);
    let library = super::assemble(
        "Capability Capability.Linkage; MemoryModel AddressingModel.Physical64 MemoryModel.OpenCL
        Decorate %helper Decoration.LinkageAttributes 'spirv.llvm_bswap_i32 LinkageType.Export
        TypeInt %int 32 0; TypeFunction %type %int %int; ConstantNull %int %nothing
        Function %int %helper 0 %type; FunctionParameter %int %x; Label %start; ReturnValue %nothing; FunctionEnd",
    );
    let session = session();
    let units = [with_kernel, library].map(|module| session.program_from_il(&module, &[]).unwrap());
    units.iter().for_each(|unit| unit.compile("", &[]).unwrap());
    assert_eq!(results(session, &session.context.link(&units.each_ref(), "").unwrap()), [3; ITEMS as usize]);
}
