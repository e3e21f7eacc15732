//! Decorations, execution modes and initial values: each is honoured or refused.

use opencl_sys::CL_INVALID_WORK_GROUP_SIZE;
use oxcl_conformance::client::Range;

use super::{build_error, check, module};
use crate::session;

#[test]
fn variables_have_the_alignment_that_they_ask_for() {
    let decorations = ["Decorate %v Decoration.Alignment 1024", "DecorateId %v Decoration.AlignmentId %align"];
    for (decoration, class) in
        decorations.iter().flat_map(|it| ["Function", "Workgroup", "CrossWorkgroup"].map(|c| (it, c)))
    {
        let variables =
            format!("Variable %pointer %before StorageClass.{class}; Variable %pointer %v StorageClass.{class}");
        let (outside, inside) = if class == "Function" { ("", &*variables) } else { (&*variables, "") };
        let declarations =
            format!("TypePointer %pointer StorageClass.{class} %int; {outside}; Constant %int %align 1024");
        // The addresses go through memory, so that the optimiser cannot answer from the decoration.
        let body = format!(
            "{inside}; InBoundsPtrAccessChain %global %cell %out %wide; ConvertPtrToU %int %first %before
            Store %cell %first 1; ConvertPtrToU %int %address %v; Store %cell %address 1; Load %int %seen %cell 1
            UMod %int %result %seen %align"
        );
        check(&module(decoration, &declarations, &body), |_| 0);
    }
}

#[test]
fn work_group_variables_start_with_their_initial_values() {
    let declarations = "TypePointer %local StorageClass.Workgroup %int; ConstantNull %int %null
        Variable %local %zero StorageClass.Workgroup %null; Variable %local %three StorageClass.Workgroup %3";
    let body = "Load %int %a %zero; Load %int %b %three; IAdd %int %result %a %b
        ControlBarrier %2 %2 %0; AtomicStore %zero %2 %0 %1; AtomicStore %three %2 %0 %1";
    check(&module("", declarations, body), |_| 3);
}

#[test]
fn a_kernel_gets_the_number_of_sub_groups_that_it_requires() {
    let declarations = "TypePointer %count StorageClass.Input %int; Variable %count %sub_groups StorageClass.Input";
    let session = session();
    for mode in [
        "ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 2",
        "ExecutionModeId %k ExecutionMode.SubgroupsPerWorkgroupId %2",
    ] {
        let decorations = format!("{mode}; Decorate %sub_groups Decoration.BuiltIn BuiltIn.NumSubgroups");
        let module = module(&decorations, declarations, "Load %int %result %sub_groups");
        let (program, out) = (session.program_from_il(&module, &[]).unwrap(), session.buffer(&[0; 64]).unwrap());
        program.build("").unwrap();
        session.run(&program, "k", &[&out], &Range::items(64)).unwrap();
        assert_eq!(session.read::<u32>(&out).unwrap(), [2; 64]);
        let error = session.run(&program, "k", &[&out], &Range::groups(&[64], &[32])).unwrap_err();
        assert_eq!(error.code, CL_INVALID_WORK_GROUP_SIZE);
    }
}

#[test]
fn what_changes_no_result_is_accepted() {
    let annotations = "ExecutionMode %k ExecutionMode.LocalSizeHint 4 1 1; ExecutionMode %k ExecutionMode.VecTypeHint 5
        ExecutionMode %k ExecutionMode.RoundingModeRTE 32; ExecutionMode %k ExecutionMode.SubgroupSize 8
        ExecutionMode %k ExecutionMode.LocalSize 16 1 1; ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 2
        Decorate %sum Decoration.FPRoundingMode FPRoundingMode.RTE; MemberDecorate %two 1 Decoration.Offset 8";
    let body = "ConvertUToF %float %x %i; FAdd %float %sum %x %x; ConvertFToU %int %result %sum";
    check(&module(annotations, "TypeStruct %two %int %long", body), |i| 2 * i);
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let declarations = "TypeStruct %two %int %long; TypeArray %row %int %3; Constant %int %huge 8192
        TypePointer %private StorageClass.Function %int";
    let body = "Variable %private %v StorageClass.Function
        ConvertUToF %float %x %i; FAdd %float %sum %x %x; IAdd %int %result %i %i";
    let too_few =
        "ExecutionMode %k ExecutionMode.LocalSize 8 3 1; ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 2";
    for (annotation, cause) in [
        ("ExecutionMode %k ExecutionMode.DenormFlushToZero 32", "DenormFlushToZero is not supported"),
        ("ExecutionMode %k ExecutionMode.RoundingModeRTZ 32", "RoundingModeRTZ is not supported"),
        ("ExecutionMode %k ExecutionMode.Initializer", "Initializer is not supported"),
        ("ExecutionMode %k ExecutionMode.SubgroupSize 64", "not 64"),
        ("ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 0", "cannot have 0 sub-groups"),
        ("ExecutionMode %k 999", "999 is unknown"),
        (too_few, "cannot have 2 sub-groups"),
        ("Decorate %sum Decoration.FPRoundingMode FPRoundingMode.RTZ", "FPRoundingMode is supported on conversions"),
        ("Decorate %result Decoration.SaturatedConversion", "SaturatedConversion is supported on conversions"),
        ("DecorateId %v Decoration.AlignmentId %huge", "the alignment 8192"),
        ("DecorateId %v Decoration.AlignmentId %3", "the alignment 3"),
        ("MemberDecorate %two 1 Decoration.Offset 4", "the Offset must be 8, not 4"),
        ("Decorate %row Decoration.ArrayStride 16", "the ArrayStride must be 4, not 16"),
    ] {
        let log = build_error(&module(annotation, declarations, body));
        assert!(log.contains(cause), "{log}");
    }
}
