//! Decorations, execution modes and initial values: each is honoured or refused.

use opencl_sys::cl_icd::_cl_icd_dispatch as Table;
use opencl_sys::*;
use oxcl_conformance::client::{Info, Kernel, Object, Range};

use super::{ITEMS, build_error, check, module, results};
use crate::binaries::built_as_version_1;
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

fn sub_group_info(kernel: &Kernel, name: cl_kernel_sub_group_info, input: usize) -> usize {
    let (mut answer, device) = (usize::MAX, session().device.raw());
    // SAFETY: an object begins with its table, and the sizes are those of the two numbers.
    let code = unsafe {
        let query = (**kernel.raw().cast::<*const Table>()).clGetKernelSubGroupInfo.unwrap();
        query(
            kernel.raw(),
            device,
            name,
            8,
            (&raw const input).cast(),
            8,
            (&raw mut answer).cast(),
            std::ptr::null_mut(),
        )
    };
    assert_eq!(code, CL_SUCCESS);
    answer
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
        let shapes: [(&[usize], &[usize]); 6] =
            [(&[64], &[]), (&[63], &[]), (&[5, 6], &[]), (&[64], &[16]), (&[60], &[12]), (&[8, 4, 2], &[4, 2, 2])];
        for (global, local) in shapes {
            let out = session.buffer(&vec![0; global[0]]).unwrap();
            session.run(&program, "k", &[&out], &Range::groups(global, local)).unwrap();
            assert_eq!(session.read::<u32>(&out).unwrap(), vec![2; global[0]], "{global:?} {local:?}");
        }
        for local in [8, 17, 32] {
            let error = session.run(&program, "k", &[&out], &Range::groups(&[64], &[local])).unwrap_err();
            assert_eq!(error.code, CL_INVALID_WORK_GROUP_SIZE);
        }
        let kernel = program.kernel("k").unwrap();
        let sizes = kernel.group_info(&session.device);
        assert_eq!(sizes.info::<[usize; 3]>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).unwrap(), [0; 3]);
        assert_eq!(sizes.info::<usize>(CL_KERNEL_WORK_GROUP_SIZE).unwrap(), 16);
        assert_eq!(sub_group_info(&kernel, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0), 2);
        assert_eq!(sub_group_info(&kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0), 2);
        assert_eq!([1, 2, 3].map(|n| sub_group_info(&kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, n)), [0, 16, 0]);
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
fn what_cannot_be_honoured_is_refused_but_for_version_1_binaries() {
    let declarations = "TypeStruct %two %int %long; TypeArray %row %int %3; Constant %int %huge 8192
        TypePointer %private StorageClass.Function %int";
    let body = "Variable %private %v StorageClass.Function
        ConvertUToF %float %x %i; FAdd %float %sum %x %x; IAdd %int %result %i %i";
    let too_few =
        "ExecutionMode %k ExecutionMode.LocalSize 16 1 1; ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 3";
    for (annotation, cause) in [
        ("ExecutionMode %k ExecutionMode.DenormFlushToZero 32", "DenormFlushToZero is not supported"),
        ("ExecutionMode %k ExecutionMode.RoundingModeRTZ 32", "RoundingModeRTZ is not supported"),
        ("ExecutionMode %k ExecutionMode.Finalizer", "Finalizer is not supported"),
        ("ExecutionMode %k ExecutionMode.SubgroupSize 12", "not 12"),
        ("ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 0", "cannot have 0 sub-groups"),
        ("ExecutionMode %k 999", "999 is unknown"),
        (too_few, "cannot have 3 sub-groups"),
        ("Decorate %sum Decoration.FPRoundingMode FPRoundingMode.RTZ", "FPRoundingMode is supported on conversions"),
        ("Decorate %result Decoration.SaturatedConversion", "SaturatedConversion is supported on conversions"),
        ("DecorateId %v Decoration.AlignmentId %huge", "the alignment 8192"),
        ("DecorateId %v Decoration.AlignmentId %3", "the alignment 3"),
        ("MemberDecorate %two 1 Decoration.Offset 4", "the Offset must be 8, not 4"),
        ("Decorate %row Decoration.ArrayStride 16", "the ArrayStride must be 4, not 16"),
    ] {
        let module = module(annotation, declarations, body);
        let log = build_error(&module);
        assert!(log.contains(cause), "{log}");
        // No release has compiled these two.
        if !annotation.contains("Finalizer") && !annotation.contains("SubgroupSize") {
            let found = results(session(), &built_as_version_1(None, &module));
            assert_eq!(found, (0..ITEMS).map(|i| 2 * i).collect::<Vec<_>>(), "{annotation}");
        }
    }
}

#[test]
fn version_1_binaries_run_with_what_was_not_looked_at() {
    let by_value = "TypePointer %private StorageClass.Function %int; TypeFunction %takes %void %private
        Function %void %f 0 %takes; FunctionParameter %private %p; Label %start; Return; FunctionEnd";
    let helper = "TypeFunction %takes %void %int
        Function %void %f 0 %takes; FunctionParameter %int %p; Label %start; Return; FunctionEnd";
    let odd = "TypeInt %odd 5 0; TypeStruct %two %odd %odd";
    let offset = "TypeImage %picture %void 0 0 0 0 0 0 0; TypeVector %int4 %int 4; TypeFunction %takes %void %picture
        Function %void %f 0 %takes; FunctionParameter %picture %p; Label %start
        ImageRead %int4 %texel %p %0 8 %1; Return; FunctionEnd";
    for (annotations, declarations, body) in [
        ("Decorate %p Decoration.FuncParamAttr 2; Decorate %p Decoration.Alignment 8192", by_value, ""),
        (
            "Decorate %f Decoration.LinkageAttributes 'spirv.llvm_fshl_i32 LinkageType.Export",
            helper,
            "FunctionCall %void %none %f %i;",
        ),
        ("", odd, "UConvert %odd %x %i; UMulExtended %two %both %x %x;"),
        ("", odd, "UConvert %odd %x %i; ExtInst %odd %turned %std OpenclStd100Op.rotate %x %x;"),
        ("", "TypePointer %local StorageClass.Workgroup %long; Variable %local %v StorageClass.Workgroup %3", ""),
        ("", offset, ""),
    ] {
        let module = module(annotations, declarations, &format!("{body} IAdd %int %result %i %1"));
        build_error(&module);
        assert_eq!(results(session(), &built_as_version_1(None, &module)), (1..=ITEMS).collect::<Vec<_>>());
    }
    // The launch has two sub-groups in a work-group.
    let module = module("ExecutionMode %k ExecutionMode.SubgroupsPerWorkgroup 3", "", "IAdd %int %result %i %1");
    assert_eq!(results(session(), &built_as_version_1(None, &module)), (1..=ITEMS).collect::<Vec<_>>());
}
