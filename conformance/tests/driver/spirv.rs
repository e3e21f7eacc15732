//! SPIR-V modules, assembled here from text in which an instruction's operands stand in their binary order.

mod decorations;
mod imports;
mod newer;

use std::collections::HashMap;

use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_VALUE, CL_PROGRAM_BUILD_LOG};
use oxcl_conformance::client::{Info, Program, Range, Session};
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FPRoundingMode, GroupOperation,
    LinkageType, MemoryModel, Op, OpenclStd100Op, StorageClass,
};

use crate::session;

const ITEMS: u32 = 32;

/// The number of `Family.Name`.
fn enumerant(text: &str) -> u32 {
    let (family, name) = text.split_once('.').unwrap();
    macro_rules! search {
        ($($ty:ident)*) => {
            match family {
                $(stringify!($ty) => (0..6000).find(|&n| $ty::from_u32(n).is_some_and(|it| format!("{it:?}") == name)),)*
                _ => None,
            }
        };
    }
    let found = search!(AddressingModel BuiltIn Capability Decoration ExecutionMode ExecutionModel FPRoundingMode
        GroupOperation LinkageType MemoryModel Op OpenclStd100Op StorageClass);
    found.unwrap_or_else(|| panic!("{text} is unknown"))
}

fn assemble(text: &str) -> Vec<u8> {
    let (mut ids, mut body) = (HashMap::new(), Vec::new());
    for mut tokens in text.split(['\n', ';']).map(str::split_whitespace) {
        let Some(name) = tokens.next() else { continue };
        let mut words = vec![enumerant(&format!("Op.{name}"))];
        for token in tokens {
            let next = ids.len() as u32 + 1;
            match token.split_at(1) {
                ("%", id) => words.push(*ids.entry(id).or_insert(next)),
                ("'", string) => {
                    let bytes = [string.as_bytes(), &[0; 4]].concat();
                    words.extend(bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)));
                }
                _ => words.push(token.parse().unwrap_or_else(|_| enumerant(token))),
            }
        }
        words[0] |= (words.len() as u32) << 16;
        body.extend(words);
    }
    let header = [spirv::MAGIC_NUMBER, 0x1_0400, 0, ids.len() as u32 + 1, 0];
    header.into_iter().chain(body).flat_map(u32::to_le_bytes).collect()
}

/// A kernel that stores the `%result` of `body`, which may use the work-item's index `%i`.
pub fn module(decorations: &str, declarations: &str, body: &str) -> Vec<u8> {
    assemble(&format!(
        "Capability Capability.Addresses; Capability Capability.Kernel; Capability Capability.Linkage
        ExtInstImport %std 'OpenCL.std
        MemoryModel AddressingModel.Physical64 MemoryModel.OpenCL
        EntryPoint ExecutionModel.Kernel %k 'k %id
        Decorate %id Decoration.BuiltIn BuiltIn.GlobalInvocationId
        {decorations}
        TypeVoid %void; TypeBool %bool; TypeInt %int 32 0; TypeInt %long 64 0; TypeFloat %float 32
        TypeVector %long3 %long 3; TypePointer %input StorageClass.Input %long3
        TypePointer %global StorageClass.CrossWorkgroup %int; TypeFunction %signature %void %global
        Constant %int %0 0; Constant %int %1 1; Constant %int %2 2; Constant %int %3 3
        Variable %input %id StorageClass.Input
        {declarations}
        Function %void %k 0 %signature; FunctionParameter %global %out; Label %entry
        Load %long3 %ids %id; CompositeExtract %long %wide %ids 0; UConvert %int %i %wide
        {body}
        InBoundsPtrAccessChain %global %at %out %wide; Store %at %result; Return; FunctionEnd"
    ))
}

fn results(session: &Session, program: &Program) -> Vec<u32> {
    let out = session.buffer(&[0; ITEMS as usize]).unwrap();
    session.run(program, "k", &[&out], &Range::groups(&[ITEMS as usize], &[16])).unwrap();
    session.read(&out).unwrap()
}

fn log(session: &Session, program: &Program) -> String {
    program.build_info(&session.device).info_text(CL_PROGRAM_BUILD_LOG).unwrap()
}

#[track_caller]
fn check(module: &[u8], expected: impl Fn(u32) -> u32) {
    let session = session();
    let program = session.program_from_il(module, &[]).unwrap();
    assert!(program.build("").is_ok(), "{}", log(session, &program));
    assert_eq!(results(session, &program), (0..ITEMS).map(expected).collect::<Vec<_>>());
}

/// The log of a module that must not build.
#[track_caller]
fn build_error(module: &[u8]) -> String {
    let program = session().program_from_il(module, &[]).unwrap();
    assert_eq!(program.build("").unwrap_err().code, CL_BUILD_PROGRAM_FAILURE);
    log(session(), &program)
}

/// Fibonacci numbers, in a struct that a loop carries. Its blocks do not stand in the order of their dominance.
fn fibonacci() -> Vec<u8> {
    let body = "Branch %head
        Label %step; CompositeExtract %int %b %pair 1; IAdd %int %sum %result %b; IAdd %int %next %n %1
        CompositeConstruct %two %moved %b %sum; Branch %head
        Label %head; Phi %two %pair %start %entry %moved %step; Phi %int %n %0 %entry %next %step
        CompositeExtract %int %result %pair 0; ULessThan %bool %more %n %i; BranchConditional %more %step %end
        Label %end";
    module("", "TypeStruct %two %int %int; ConstantComposite %two %start %0 %1", body)
}

#[test]
fn phis_carry_aggregates() {
    check(&fibonacci(), |i| (0..i).fold((0, 1), |(a, b), _| (b, a + b)).0);
}

#[test]
fn integers_of_odd_widths_wrap_and_keep_their_sign() {
    let body = "UConvert %odd %small %i; IAdd %odd %sum %small %small; SConvert %int %result %sum";
    check(&module("", "TypeInt %odd 5 0", body), |i| (((2 * i as i32) << 27) >> 27) as u32);
}

#[test]
fn integers_of_odd_widths_count_and_saturate_at_their_width() {
    let signed = |i: u32| ((i as i32) << 27) >> 27;
    let cases: [(&str, &dyn Fn(u32) -> u32); 8] = [
        ("ExtInst %odd %found %std OpenclStd100Op.clz %x", &|i| i.leading_zeros() - 27),
        ("ExtInst %odd %found %std OpenclStd100Op.ctz %x", &|i| i.trailing_zeros().min(5)),
        ("ExtInst %odd %found %std OpenclStd100Op.popcount %x", &u32::count_ones),
        ("ExtInst %odd %found %std OpenclStd100Op.u_add_sat %x %x", &|i| (2 * i).min(31)),
        ("ExtInst %odd %found %std OpenclStd100Op.s_add_sat %x %x", &|i| (2 * signed(i)).clamp(-16, 15) as u32 & 31),
        ("BitReverse %odd %found %x", &|i| i.reverse_bits() >> 27),
        ("IMul %int %large %i %3; SatConvertSToU %odd %found %large", &|i| (3 * i).min(31)),
        ("IAddCarry %two %both %x %x; CompositeExtract %odd %found %both 1", &|i| i / 16),
    ];
    for (operation, expected) in cases {
        let body = format!("UConvert %odd %x %i; {operation}; UConvert %int %result %found");
        check(&module("", "TypeInt %odd 5 0; TypeStruct %two %odd %odd", &body), expected);
    }
}

#[test]
fn a_store_of_three_bytes_leaves_the_fourth() {
    let declarations = "TypeInt %odd 24 0; TypePointer %narrow StorageClass.CrossWorkgroup %odd";
    let body = "InBoundsPtrAccessChain %global %cell %out %wide; Not %int %ones %i; Store %cell %ones
        Bitcast %narrow %part %cell; Load %odd %old %part; IAdd %odd %new %old %old; Store %part %new
        Load %int %result %cell";
    check(&module("", declarations, body), |i| 0xff00_0000 | !i << 1);
}

#[test]
fn shifts_that_extend_an_int_keep_their_meaning() {
    for (shift, count) in [("Arithmetic", 32), ("Arithmetic", 30), ("Logical", 32), ("Logical", 29)] {
        let declarations =
            format!("Constant %long %up 33 0; Constant %long %down {count} 0; Constant %long %by 0 {}", !8u32);
        let body = format!(
            "ShiftLeftLogical %long %high %wide %up; IAdd %long %sum %high %by; IMul %long %product %sum %wide
            ShiftRight{shift} %long %back %product %down; ShiftRightLogical %long %middle %back %3
            UConvert %int %result %middle"
        );
        let product = |i: u32| ((i64::from(i) << 33) - (9 << 32)) * i64::from(i);
        let back = |i| if shift == "Logical" { product(i) as u64 >> count } else { (product(i) >> count) as u64 };
        check(&module("", &declarations, &body), |i| (back(i) >> 3) as u32);
    }
}

#[test]
fn conversions_round_and_saturate_as_decorated() {
    let decorations = "Decorate %byte Decoration.SaturatedConversion
        Decorate %byte Decoration.FPRoundingMode FPRoundingMode.RTP";
    let declarations = format!("TypeInt %char 8 0; Constant %float %scale {}", 10.25f32.to_bits());
    let body = "ConvertUToF %float %x %i; FMul %float %y %x %scale; ConvertFToU %char %byte %y
        UConvert %int %result %byte";
    check(&module(decorations, &declarations, body), |i| ((i as f32 * 10.25).ceil() as u8).into());
}

#[test]
fn extended_instructions_pick_the_overload_of_their_sign() {
    let body = "ISub %int %x %i %3; ExtInst %int %low %std OpenclStd100Op.s_min %x %2
        ExtInst %int %high %std OpenclStd100Op.u_min %x %2; SMod %int %rest %x %3
        IAdd %int %sum %low %high; IMul %int %result %sum %rest";
    let expected = |x: i32| ((x.min(2) + (x as u32).min(2) as i32) * x.rem_euclid(3)) as u32;
    check(&module("", "", body), |i| expected(i as i32 - 3));
}

#[test]
fn extended_instructions_take_pointers_that_are_not_generic() {
    let declarations = "TypePointer %private StorageClass.Function %int";
    let body = "Variable %private %exponent StorageClass.Function; ConvertUToF %float %x %i
        ExtInst %float %fraction %std OpenclStd100Op.frexp %x %exponent; Load %int %result %exponent";
    check(&module("", declarations, body), |i| 32 - i.leading_zeros());
}

#[test]
fn group_instructions_work_in_both_scopes() {
    let scan = "GroupIAdd %int %result %2 GroupOperation.InclusiveScan %i";
    check(&module("", "", scan), |i| (i & !15..=i).sum());
    let shuffle = "GroupNonUniformShuffleXor %int %other %3 %i %1
        GroupNonUniformUMax %int %result %3 GroupOperation.ClusteredReduce %other %2";
    check(&module("", "", shuffle), |i| i | 1);
}

#[test]
fn a_binary_keeps_the_specialisation_constants() {
    let declarations = "SpecConstant %int %scale 1; SpecConstantOp %int %factor Op.IAdd %scale %2";
    let module = module("Decorate %scale Decoration.SpecId 7", declarations, "IMul %int %result %i %factor");
    check(&module, |i| 3 * i);
    let session = session();
    let program = session.program_from_il(&module, &[(7, &40u32.to_ne_bytes())]).unwrap();
    program.build("").unwrap();
    let loaded = session.context.program_from_binary(&session.device, &program.binary().unwrap()).unwrap();
    loaded.build("").unwrap();
    assert_eq!(results(session, &loaded), (0..ITEMS).map(|i| 42 * i).collect::<Vec<_>>());
}

#[test]
fn a_module_links_with_source_and_passes_it_structs() {
    let declarations = "TypeStruct %two %int %int; TypeFunction %swaps %two %two
        Function %two %swap 0 %swaps; FunctionParameter %two %given; FunctionEnd";
    let body = "CompositeConstruct %two %pair %i %3; FunctionCall %two %new %swap %pair
        CompositeExtract %int %result %new 1";
    let module = module("Decorate %swap Decoration.LinkageAttributes 'swap LinkageType.Import", declarations, body);
    let source = "typedef struct { int a, b; } Two; Two swap(Two t) { return (Two){t.b, t.a * t.b}; }";
    let session = session();
    let units = [session.program_from_il(&module, &[]).unwrap(), session.context.program(source).unwrap()];
    units.iter().for_each(|unit| unit.compile("", &[]).unwrap());
    let linked = session.context.link(&units.each_ref(), "").unwrap();
    assert_eq!(results(session, &linked), (0..ITEMS).map(|i| 3 * i).collect::<Vec<_>>());
}

#[test]
fn the_log_names_what_is_wrong() {
    for (declarations, body, cause) in [
        ("Capability Capability.Shader", "", "the capability Shader is not supported"),
        ("ExtInstImport %glsl 'GLSL.std.450", "", "'GLSL.std.450' is not supported"),
        ("", "IAdd %int %result %i %missing", "is not defined"),
        ("", "IAdd %int %result %i %wide", "the function '.2' is invalid"),
        ("", "ExtInst %int %result %std OpenclStd100Op.sin %i", "no built-in function 'sin(int)'"),
        ("", "Branch %nowhere", "is not a block"),
    ] {
        let log = build_error(&module("", declarations, body));
        assert!(log.contains(cause), "{log}");
    }
}

#[test]
fn damaged_modules_are_refused_or_built() {
    let (session, whole, mut random) = (session(), fibonacci(), fastrand::Rng::with_seed(1));
    for length in 0..whole.len() {
        let outcome = session.program_from_il(&whole[..length], &[]);
        // A cut before the entry point leaves a module that is whole, and has no kernel.
        assert!(outcome.map_or_else(|error| error.code == CL_INVALID_VALUE, |_| length < 100), "{length}");
    }
    for _ in 0..5000 {
        let (mut damaged, index) = (whole.clone(), random.usize(..whole.len() / 4) * 4);
        damaged[index + [0, 0, 0, 2][random.usize(..4)]] = if random.bool() { random.u8(..32) } else { random.u8(..) };
        match session.program_from_il(&damaged, &[]) {
            Err(error) => assert_eq!(error.code, CL_INVALID_VALUE),
            Ok(program) if program.build("").is_ok() => {}
            // The log of a panic starts otherwise.
            Ok(program) => assert!(log(session, &program).starts_with("error: "), "{}", log(session, &program)),
        }
    }
}
