//! The forms that common kernels must keep. The random kernels of the conformance crate check the results.

use oxcl_frontend::backend::Source;

use super::Emit;

/// The path and the IR of a kernel with these parameters and this body.
fn lowered(body: &str) -> String {
    let source = format!(
        "kernel void k(global const float *in, global float *out, int n) {{ int i = get_global_id(0); {body} }}"
    );
    let built = crate::device().compiler().build(Source::Text(source.as_bytes()), "").unwrap();
    crate::describe(&*built.program, None, Emit::Ir).unwrap().remove(0)
}

#[test]
fn usual_indices_stay_contiguous() {
    for body in [
        "if (i < n) out[i] = in[i];",
        "out[i] = in[clamp(i - 1, 0, n - 1)] + in[min(i + 1, n - 1)];",
        "out[i] = in[i % n] * in[i / n];",
        "out[i] = in[n - i];",
        "out[i ^ 1] = in[i / 2] + in[i & ~3];",
        "size_t j = get_group_id(0) * get_local_size(0) + get_local_id(0); out[j] = in[j];",
        "local float tile[2][33]; int l = get_local_id(0); tile[l / 32][l % 32] = in[i];
         barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[1 - l / 32][l % 32];",
        "float own[40]; for (int j = 0; j < n; j++) own[j] = in[j * n + i]; out[i] = own[n / 2];",
    ] {
        let code = lowered(body);
        assert!(code.starts_with("; k: vectorised"), "{body}\n{code}");
        assert!(!code.contains("gather") && !code.contains("scatter"), "{body}\n{code}");
    }
}

#[test]
fn the_sums_of_scattered_rows_share_a_vector() {
    let code = lowered(
        "float sums[8] = {0};
         for (int e = in[i]; e < in[i + 1]; e++) for (int k = 0; k < 8; k++) sums[k] += in[8 * (int)in[e] + k];
         for (int k = 0; k < 8; k++) out[8 * i + k] = sums[k];",
    );
    assert!(code.contains("packed reductions") && code.contains("fadd.f32x8"), "{code}");
}

#[test]
fn neighbouring_fields_are_one_access() {
    let code = lowered("out[i] = exp(in[4 * i] * in[4 * i + 1]) + in[4 * i + 2] / in[4 * i + 3];");
    assert_eq!(code.matches("gather").count(), 1, "{code}");
    assert!(code.contains("<global 1 4>"), "{code}");
}

#[test]
fn a_table_that_all_lanes_fill_alike_is_read_once() {
    let code = lowered(
        "float table[4] = {1, 2, 4, n}, sum = 0; for (int j = 0; j < n; j++) sum += table[j & 3] * in[i + j];
         out[i] = sum;",
    );
    assert!(code.starts_with("; k: vectorised") && code.contains("load.f32<private>"), "{code}");
}

#[test]
fn barriers_that_multiply_past_the_limit_are_refused() {
    let callers: String = (1..=40).map(|n| format!("float f{n}(float x) {{ return f{0}(f{0}(x)); }}", n - 1)).collect();
    let source = format!(
        "float f0(float x) {{ barrier(0); return x * x; }} {callers} kernel void k(global float *p) {{ *p = f40(*p); }}"
    );
    let built = crate::device().compiler().build(Source::Text(source.as_bytes()), "").unwrap();
    let error = crate::describe(&*built.program, None, Emit::Ir).unwrap_err();
    assert!(error.contains("over 8000000 instructions"), "{error}");
}

#[test]
fn a_work_item_that_walks_its_own_part_has_lanes_along_its_loop() {
    let code = lowered("for (int j = i * n; j < i * n + n; j++) out[j] = exp(in[j]);");
    assert!(code.starts_with("; k: scalar, with loops in") && code.contains("load.f32x"), "{code}");
    let code = lowered("for (int j = i * n; j < i * n + n; j++) out[j + 1] = exp(out[j]);");
    assert!(!code.contains("with loops in"), "{code}");
}

#[test]
fn code_grows_in_proportion_to_barriers_that_may_be_skipped() {
    let exchange = "l[i & 63] = x; barrier(1); x = 3 * x + l[n & 63]; barrier(1);";
    for before in ["", "if (in[i] < 0) return;"] {
        for head in ["for (int j = in[0]; j < n; j++)", "if (in[n] > 0)"] {
            let size = |count: usize| {
                let parts = format!("{head} {{ {exchange} }}").repeat(count);
                lowered(&format!("local float l[64]; float x = i; {before} {parts} out[i] = x;")).len()
            };
            // A shorter kernel may get a gang as wide as its group, and with it far less code.
            assert!(size(96) < 6 * size(24), "{before} {head}: {} and {}", size(24), size(96));
        }
    }
}

#[test]
fn nested_guards_do_not_multiply() {
    let size = |count: usize| {
        let guards: String = (0..count).map(|at| format!("if (i >= n + {at}) return; out[i] += 1;")).collect();
        lowered(&format!("barrier(1); {guards}")).len()
    };
    assert!(size(10) < 5 * size(5), "{} and {}", size(5), size(10));
}

#[test]
fn a_lock_keeps_work_items_apart() {
    let code = lowered(
        "global int *lock = (global int *)out; while (atomic_cmpxchg(lock, 0, 1)) {} out[1] += in[i];
         atomic_xchg(lock, 0);",
    );
    assert!(code.starts_with("; k: not vectorised: a loop may wait for another work-item"), "{code}");
}
