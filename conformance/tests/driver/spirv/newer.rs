//! Integers of more than 64 bits, `bool` parameters, initializers, pipes and device-side enqueue.

use oxcl_conformance::client::Range;

use super::{assemble, build_error, check, module};
use crate::session;

#[test]
fn wide_integers_wrap_at_their_width() {
    for bits in [65, 96, 100, 128] {
        let words = ["7", "4294967295", "1", "0"][..(bits as usize).div_ceil(32)].join(" ");
        let declarations =
            format!("TypeInt %big {bits} 0; Constant %big %c {words}; TypePointer %private StorageClass.Function %big");
        let body = "Variable %private %v StorageClass.Function; UConvert %big %x %i
            IMul %big %square %c %c; ISub %big %a %x %square; Store %v %a; Load %big %b %v
            ShiftRightArithmetic %big %d %b %x; UDiv %big %e %d %c; SLessThan %bool %is_less %b %x
            Select %big %f %is_less %d %e; BitCount %int %ones %f; UConvert %int %low %f; IAdd %int %result %ones %low";
        let (spare, c) = (128 - bits, 0x1_ffff_ffff_0000_0007_u128);
        let (cut, signed) = (|value: u128| value << spare >> spare, |value: u128| ((value << spare) as i128) >> spare);
        check(&module("", &declarations, body), |i| {
            let b = signed(u128::from(i).wrapping_sub(c.wrapping_mul(c)));
            let d = cut((b >> i) as u128);
            let f = if b < i.into() { d } else { d / c };
            f.count_ones().wrapping_add(f as u32)
        });
    }
    let body = "UConvert %big %x %i; BitReverse %big %y %x; UConvert %int %result %y";
    assert!(build_error(&module("", "TypeInt %big 128 0", body)).contains("more than 64 bits"));
}

const START: &str = "Capability Capability.Addresses; Capability Capability.Kernel; Capability Capability.Pipes
    Capability Capability.DeviceEnqueue; MemoryModel AddressingModel.Physical64 MemoryModel.OpenCL";
const TYPES: &str = "TypeVoid %void; TypeBool %bool; TypeInt %int 32 0; TypeInt %long 64 0
    TypePointer %global StorageClass.CrossWorkgroup %int; Constant %int %0 0; Constant %int %1 1; Constant %int %4 4";

#[test]
fn an_initializer_runs_once_whoever_starts_it() {
    let module = assemble(&format!(
        "{START}; EntryPoint ExecutionModel.Kernel %k 'k; EntryPoint ExecutionModel.Kernel %construct 'construct
        ExecutionMode %construct ExecutionMode.Initializer; {TYPES}
        TypeFunction %plain %void; TypeFunction %signature %void %global %bool
        Variable %global %object StorageClass.CrossWorkgroup %1
        Function %void %construct 0 %plain; Label %a
        Load %int %old %object; IAdd %int %new %old %4; Store %object %new; Return; FunctionEnd
        Function %void %k 0 %signature; FunctionParameter %global %out; FunctionParameter %bool %flag; Label %b
        Load %int %value %object; Select %int %result %flag %value %0; Store %out %result; Return; FunctionEnd"
    ));
    let session = session();
    for starts_it in [false, true] {
        let program = session.built(session.program_from_il(&module, &[]).unwrap(), "").unwrap();
        if starts_it {
            session.run(&program, "construct", &[], &Range::items(1)).unwrap();
        }
        for (flag, expected) in [(1_u8, 5), (0, 0), (2, 5)] {
            let out = session.buffer(&[9]).unwrap();
            session.run(&program, "k", &[&out, &&[flag][..]], &Range::items(1)).unwrap();
            assert_eq!(session.read::<i32>(&out).unwrap(), [expected]);
        }
    }
}

/// The parent sends a packet, and a child whose block holds the pipe and a pointer receives it.
#[test]
fn a_child_reads_what_its_parent_wrote_to_a_pipe() {
    let module = assemble(&format!(
        "{START}; EntryPoint ExecutionModel.Kernel %k 'k; EntryPoint ExecutionModel.Kernel %block 'block; {TYPES}
        TypePipe %reading 0; TypePipe %writing 1; TypeQueue %queue; TypeDeviceEvent %event
        Constant %int %3 3; Constant %int %16 16; Constant %long %none 0; Constant %long %one 1
        TypeArray %sizes %long %3; TypeStruct %range %int %sizes %sizes %sizes; TypeStruct %literal %reading %global
        TypePointer %own StorageClass.Function %literal; TypePointer %any StorageClass.Generic %literal
        TypePointer %events StorageClass.Generic %event; ConstantNull %events %null
        TypeFunction %invoke %void %any; TypeFunction %signature %void %writing %reading %global %global
        Function %void %block 0 %invoke; FunctionParameter %any %captured; Label %a; Load %literal %both %captured
        CompositeExtract %reading %source %both 0; CompositeExtract %global %target %both 1
        ReadPipe %int %got %source %target %4 %4; Return; FunctionEnd
        Function %void %k 0 %signature; FunctionParameter %writing %to; FunctionParameter %reading %from
        FunctionParameter %global %in; FunctionParameter %global %out; Label %b
        Variable %own %v StorageClass.Function; WritePipe %int %put %to %in %4 %4
        CompositeConstruct %literal %made %from %out; Store %v %made; PtrCastToGeneric %any %param %v
        GetDefaultQueue %queue %q; BuildNDRange %range %r %one %none %none
        EnqueueKernel %int %status %q %1 %r %0 %null %null %block %param %16 %4; Return; FunctionEnd"
    ));
    let session = session();
    let (_queue, pipe) = (session.context.default_queue(&session.device).unwrap(), session.context.pipe(4, 1).unwrap());
    let program = session.built(session.program_from_il(&module, &[]).unwrap(), "").unwrap();
    let [input, out] = [42, 0].map(|value| session.buffer(&[value]).unwrap());
    session.run(&program, "k", &[&pipe, &pipe, &input, &out], &Range::items(1)).unwrap();
    assert_eq!(session.read::<i32>(&out).unwrap(), [42]);
}
